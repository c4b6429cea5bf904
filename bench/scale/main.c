/* One large build from generated keys: build, check, and print the figures as a line of JSON. */
#include "bijection.h"
#include "count.h"
#include "system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noreturn)) static void fail_with_usage(const char *program) {
    const char *own = "  --method M      sweep (the default) or bbhash\n"
                      "  --memory BYTES  the build's cap (default: the library's)\n"
                      "  --no-spill      generate the keys again in place of writing scratch files\n"
                      "  --output FILE   keep the table there (default: a temporary file in the current folder)\n";
    bench_fail("usage: %s N [OPTION]...\n"
               "  --threads T     generate, build and check on T threads (default 1)\n"
               "%s"
               "  --no-check      do not check the bijection\n"
               "Numbers may be written as 1e9. Prints one line of JSON.",
               program, scale_takes_keyless_options ? own : "");
}

/* Returns the number of words that it takes, or 0. The words end with NULL. */
static int parse_keyless_option(char **words, scale_settings *settings) {
    if (strcmp(words[0], "--no-spill") == 0) {
        settings->no_spill = true;
        return 1;
    }
    if (strcmp(words[0], "--memory") == 0)
        settings->memory = bench_parse_count(words[0], words[1], 1e15);
    else if (strcmp(words[0], "--method") == 0 && words[1])
        settings->method = words[1];
    else if (strcmp(words[0], "--output") == 0 && words[1])
        settings->output = words[1];
    else
        return 0;
    return 2;
}

static scale_settings parse_arguments(int argc, char **argv, bool *check) {
    if (argc < 2 || argv[1][0] == '-') fail_with_usage(argv[0]);
    scale_settings settings = {
        .count = bench_parse_count("N", argv[1], 1e12), .stride = 0x9e3779b97f4a7c15, .threads = 1};
    for (int i = 2, words; i < argc; i += words) {
        if (strcmp(argv[i], "--threads") == 0) {
            settings.threads = bench_parse_count(argv[i], argv[i + 1], 1e4);
            words = 2;
        } else if (strcmp(argv[i], "--no-check") == 0) {
            *check = false;
            words = 1;
        } else {
            words = scale_takes_keyless_options ? parse_keyless_option(argv + i, &settings) : 0;
            if (!words) fail_with_usage(argv[0]);
        }
    }
    return settings;
}

int main(int argc, char **argv) {
    bool check = true;
    const scale_settings settings = parse_arguments(argc, argv, &check);
    double start = bench_seconds();
    void *built = scale_build(&settings);
    const double seconds = bench_seconds() - start;
    const double peak_mib = (double)bench_whole_peak_resident() / (1 << 20);
    /* At once, as the check of a large table takes minutes. */
    if (check) fprintf(stderr, "built in %.1f s and %.1f MiB; checking\n", seconds, peak_mib);

    const scale_table table = scale_open(built, &settings);
    start = bench_seconds();
    if (check) scale_check_bijection(&settings, table.handle);

    const double n = (double)settings.count;
    printf("{\"n\": %" PRIu64 ", \"threads\": %zu, \"checked\": %s", settings.count, settings.threads,
           check ? "true" : "false");
    if (table.checksum) printf(", \"checksum\": \"%016" PRIx64 "\"", table.checksum);
    printf(", \"figures\": {\"bits\": %.4f, \"build\": %.3f, \"seconds\": %.3f, \"peak_mib\": %.1f",
           8 * (double)table.size_bytes / n, seconds * 1e9 / n, seconds, peak_mib);
    if (check) printf(", \"check_seconds\": %.3f", bench_seconds() - start);
    printf("}}\n");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
