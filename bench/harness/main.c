/* One run of one contender: build, look up, check, and print the figures as a line of JSON. */
#include "arguments.h"
#include "check.h"
#include "keys.h"
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

    alarm(arguments.time_limit);
    bench_build build = bench_time_builds(contender, &arguments.settings, &keys, arguments.n);
    alarm(0);

    const bench_table *table = &build.table;
    lookup_times member_times = {0};
    lookup_times other_times = {0};
    if (arguments.lookups) {
        bench_keys members = bench_slice(&table->members, 0, BENCH_MAX_QUERIES);
        bench_keys others = bench_make_keys(contender->sort, keys.count, members.count);
        member_times = time_lookups(table, &members);
        other_times = time_lookups(table, &others);
        if (arguments.check) bench_check_others(table, &others);
    }
    if (arguments.check) bench_check_members(table);

    double n = (double)arguments.n;
    printf("{\"contender\": \"%s\", \"sort\": \"%s\", \"n\": %zu, \"threads\": %zu, \"checked\": %s, \"figures\": {",
           contender->name, arguments.sort_name, arguments.n, arguments.settings.threads,
           arguments.check ? "true" : "false");
    printf("\"bits\": %.4f, \"build\": %.3f, \"memory\": %.3f", 8 * (double)contender->size_bytes(table->handle) / n,
           build.nanoseconds, (double)build.peak_bytes / n);
    print_lookups("members", member_times);
    print_lookups("others", other_times);
    printf("}}\n");
    contender->destroy(table->handle);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
