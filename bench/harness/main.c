/* One run of one contender: build, look up, check, and print the figures as a line of JSON. */
#include "arguments.h"
#include "check.h"
#include "keys.h"
#include "measure.h"
#include "skew.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Enough to show a wrong false-positive rate, however small the table. */
enum { FEWEST_OTHERS = 1000000 };

typedef struct lookup_times {
    double loop;
    double batch; /* 0 when the contender has no batch interface */
} lookup_times;

static lookup_times time_lookups(const bench_table *table, const bench_keys *queries) {
    lookup_times times = {.loop = bench_time_loop(table, queries)};
    if (table->contender->batch) times.batch = bench_time_batch(table, queries);
    return times;
}

static void print_lookups(const char *queries, lookup_times times) {
    if (times.loop > 0) printf(", \"loop_%s\": %.3f", queries, times.loop);
    if (times.batch > 0) printf(", \"batch_%s\": %.3f", queries, times.batch);
}

int main(int argc, char **argv) {
    bench_arguments arguments = bench_parse_arguments(argc, argv);
    const bench_contender *contender = arguments.contender;
    bench_keys keys = bench_make_keys(contender->sort, 0, arguments.n * arguments.builds);
    double entropy = 0;
    if (arguments.skew)
        entropy = bench_make_skewed(arguments.skew, &keys, &arguments.settings);
    else if (arguments.settings.value_bits)
        bench_make_values(&arguments.settings, arguments.n);

    alarm(arguments.time_limit);
    bench_build build = bench_time_builds(contender, &arguments.settings, &keys, arguments.n);
    alarm(0);

    const bench_table *table = &build.table;
    lookup_times member_times = {0};
    lookup_times other_times = {0};
    double latency = 0;
    double false_positives = 0;
    const bool counts_false_positives = arguments.check && arguments.settings.check_bits;
    const bench_keys members = bench_slice(&table->members, 0, BENCH_MAX_QUERIES);
    if (arguments.skew) {
        /* Such a table promises nothing about other keys. */
        if (arguments.lookups) member_times = time_lookups(table, &members);
    } else if (arguments.lookups || counts_false_positives) {
        size_t count = members.count > FEWEST_OTHERS ? members.count : FEWEST_OTHERS;
        bench_keys others = bench_make_keys(contender->sort, keys.count, count);
        if (arguments.lookups) {
            bench_keys timed = bench_slice(&others, 0, members.count);
            member_times = time_lookups(table, &members);
            other_times = time_lookups(table, &timed);
            if (contender->chain) latency = bench_time_chain(table, &members);
        }
        if (arguments.check && (contender->batch || counts_false_positives))
            false_positives = bench_check_others(table, &others);
    }
    if (arguments.check) bench_check_members(table);

    double n = (double)arguments.n;
    printf("{\"contender\": \"%s\", \"sort\": \"%s\", \"n\": %zu, \"threads\": %zu, \"checked\": %s, \"figures\": {",
           contender->name, arguments.sort_name, arguments.n, arguments.settings.threads,
           arguments.check ? "true" : "false");
    printf("\"bits\": %.4f, \"build\": %.3f, \"memory\": %.3f", 8 * (double)contender->size_bytes(table->handle) / n,
           build.nanoseconds, (double)build.peak_bytes / n);
    if (arguments.skew) printf(", \"entropy\": %.6f", entropy);
    print_lookups("members", member_times);
    print_lookups("others", other_times);
    if (latency > 0) printf(", \"latency\": %.3f", latency);
    if (counts_false_positives) printf(", \"fp_ratio\": %.4f", false_positives);
    printf("}}\n");
    contender->destroy(table->handle);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
