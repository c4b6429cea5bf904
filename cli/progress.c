#include "progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "support/bytes.h"
#include "support/interrupt.h"

enum { USUAL_COLUMNS = 80 };
static const double SECONDS_PER_DRAWING = 0.1;
static const char FILLED[] = "####################", UNFILLED[] = "--------------------";

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

progress_bar progress_start(bool quiet) {
    return (progress_bar){.is_shown = !quiet && isatty(STDERR_FILENO),
                          .next_drawing = seconds_now() + SECONDS_PER_DRAWING};
}

/* Gives a name such as "950" or "12.3M". */
static phrase name_count(double count) {
    static const char *const UNITS[] = {"", "k", "M", "G", "T"};
    size_t unit = 0;
    for (; count >= 1000 && unit + 1 < sizeof UNITS / sizeof UNITS[0]; unit++) count /= 1000;
    return phrase_of("%.*f%s", unit ? 1 : 0, count, UNITS[unit]);
}

/* Gives a name such as "0:07" or "1:02:07". */
static phrase name_duration(double seconds) {
    const double longest = 100 * 3600 - 1;
    unsigned whole = (unsigned)(seconds < longest ? seconds + 0.5 : longest);
    if (whole < 3600) return phrase_of("%u:%02u", whole / 60, whole % 60);
    return phrase_of("%u:%02u:%02u", whole / 3600, whole / 60 % 60, whole % 60);
}

static phrase describe(const progress_bar *bar, uint64_t total, double seconds) {
    if (bar->done == 0 || seconds <= 0) return phrase_of("%s", bar->phase);
    const double done = (double)bar->done, rate = done / seconds;
    if (total == 0) return phrase_of("%s  %s records  %s/s", bar->phase, name_count(done).text, name_count(rate).text);
    const double share = done / (double)total;
    const int filled = (int)(share * (double)strlen(FILLED));
    return phrase_of("%-17s [%.*s%s] %3d%%  %s/s  %s left", bar->phase, filled, FILLED, UNFILLED + filled,
                     (int)(share * 100), name_count(rate).text, name_duration(((double)total - done) / rate).text);
}

/* The last column stays empty, since a line that wraps cannot be drawn over. */
static void draw(progress_bar *bar, const char *line) {
    struct winsize window;
    int room = (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1;
    if (bar->columns_drawn < (int)strlen(line)) bar->columns_drawn = (int)strlen(line);
    if (bar->columns_drawn > room) bar->columns_drawn = room;
    (void)fprintf(stderr, "\r%-*.*s", bar->columns_drawn, room, line);
}

static void update(progress_bar *bar, const char *phase, uint64_t done, uint64_t total) {
    const double now = seconds_now();
    if (done < bar->done || strcmp(phase, bar->phase) != 0) {
        (void)snprintf(bar->phase, sizeof bar->phase, "%s", phase);
        bar->phase_start = now;
        if (bar->columns_drawn) bar->next_drawing = now; /* a phase may call only once */
    }
    bar->done = done;
    if (now < bar->next_drawing) return;
    bar->next_drawing = now + SECONDS_PER_DRAWING;
    draw(bar, describe(bar, total, now - bar->phase_start).text);
}

bool report_progress(void *context, const char *phase, uint64_t done, uint64_t total) {
    progress_bar *bar = context;
    if (bar->is_shown) update(bar, phase, done, total);
    return !was_interrupted();
}

void progress_erase(const progress_bar *bar) {
    const int echo = was_interrupted() ? (int)strlen("^C") : 0;
    if (bar->columns_drawn) (void)fprintf(stderr, "\r%*s\r", bar->columns_drawn + echo, "");
}
