#include "arguments.h"

#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const sort_names[] = {[BENCH_INTEGERS] = "int", [BENCH_STRINGS] = "string"};

__attribute__((noreturn)) static void fail_with_usage(const char *program) {
    fprintf(stderr, "usage: %s CONTENDER int|string N [OPTION]...\ncontenders:", program);
    for (size_t i = 0; bench_contender_at(i); i++)
        if (bench_contender_at(i)->sort == BENCH_INTEGERS) fprintf(stderr, " %s", bench_contender_at(i)->name);
    bench_fail("\n"
               "  --threads T      build on T threads (default 1)\n"
               "  --builds B       build B tables of N keys each, and give the median time\n"
               "  --time-limit S   end by SIGALRM if building takes more than S seconds\n"
               "  --table-bytes B  the size of the floor's array (default 2 bits per key)\n"
               "  --no-check       do not check the answers\n"
               "  --no-lookups     do not time look-ups\n"
               "Numbers may be written as 1e8. Prints one line of JSON, with times in nanoseconds per key.");
}

static size_t parse_count(const char *what, const char *text, double most) {
    char *end = NULL;
    double count = text ? strtod(text, &end) : 0;
    if (!(count >= 1 && count <= most) || *end || count != (double)(size_t)count)
        bench_fail("%s needs a whole number from 1 to %.0f", what, most);
    return (size_t)count;
}

static const bench_contender *find_contender(const char *name, const char *sort_name) {
    for (size_t i = 0;; i++) {
        const bench_contender *contender = bench_contender_at(i);
        if (!contender) return NULL;
        if (strcmp(contender->name, name) == 0 && strcmp(sort_names[contender->sort], sort_name) == 0) return contender;
    }
}

bench_arguments bench_parse_arguments(int argc, char **argv) {
    /* These keep the number of keys times the size of one within 64 bits. */
    const double most_keys = 1e12;
    const double most_others = 1e5;
    const bench_contender *contender = argc < 4 ? NULL : find_contender(argv[1], argv[2]);
    if (!contender) fail_with_usage(argv[0]);
    size_t n = parse_count("N", argv[3], most_keys);
    bench_arguments arguments = {
        .contender = contender,
        .sort_name = argv[2],
        .settings = {.threads = 1, .table_bytes = n / 4 + 1},
        .n = n,
        .builds = 1,
        .check = true,
        .lookups = true,
    };
    for (int i = 4; i < argc; i++) {
        const char *option = argv[i];
        if (strcmp(option, "--threads") == 0)
            arguments.settings.threads = parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--builds") == 0)
            arguments.builds = parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--time-limit") == 0)
            arguments.time_limit = (unsigned)parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--table-bytes") == 0)
            arguments.settings.table_bytes = parse_count(option, argv[++i], most_keys);
        else if (strcmp(option, "--no-check") == 0)
            arguments.check = false;
        else if (strcmp(option, "--no-lookups") == 0)
            arguments.lookups = false;
        else
            fail_with_usage(argv[0]);
    }
    return arguments;
}
