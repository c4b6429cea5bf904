#include "arguments.h"

#include "count.h"
#include "system.h"

#include <stdio.h>
#include <string.h>

static const char *const sort_names[] = {[BENCH_INTEGERS] = "int", [BENCH_STRINGS] = "string"};

__attribute__((noreturn)) static void fail_with_usage(const char *program) {
    fprintf(stderr, "usage: %s CONTENDER int|string N [OPTION]...\ncontenders:", program);
    const char *previous = "";
    for (size_t i = 0; bench_contender_at(i); i++) {
        const char *name = bench_contender_at(i)->name;
        if (strcmp(name, previous) != 0) fprintf(stderr, " %s", name);
        previous = name;
    }
    bench_fail(
        "\n"
        "  --check-bits C   reject all but 2^-C of other keys: a filter, unless it has values\n"
        "  --value-bits V   a map, with values of V bits\n"
        "  --mutable        a map whose values can be set\n"
        "  --skew S         a map with skewed values: geometric, zipf, unicode, or the share of ones, such as 1.4%%\n"
        "  --exclude        for keyless-exclude, with such a share: the ones are members, and the rest excluded\n"
        "  --threads T      build on T threads (default 1)\n"
        "  --builds B       build B tables of N keys each, and give the median time\n"
        "  --time-limit S   end by SIGALRM if building takes more than S seconds\n"
        "  --table-bytes B  the size of the floor's array (default 2 bits per key)\n"
        "  --gamma G        for the two bbhash contenders: a whole number of bits per key in a level (default 2)\n"
        "  --no-spill       for the same: read the keys again in place of writing scratch files\n"
        "  --rank-interval R  for keyless-bbhash: the bits between rank samples (default 512)\n"
        "  --no-check       do not check the answers\n"
        "  --no-lookups     do not time look-ups\n"
        "Numbers may be written as 1e8. Prints one line of JSON, with times in nanoseconds per key.");
}

static bool suits(const bench_contender *contender, const bench_settings *settings) {
    bench_promise wanted = settings->check_bits ? BENCH_MEMBERSHIP : BENCH_BIJECTION;
    if (settings->value_bits) wanted = settings->has_exclusions ? BENCH_MEMBERSHIP : BENCH_VALUES;
    if (settings->has_exclusions != (strstr(contender->name, "-exclude") != NULL)) return false;
    if (contender->promise != wanted && contender->promise != BENCH_NO_PROMISE) return false;
    return !contender->accepts || contender->accepts(settings);
}

static const bench_contender *find_contender(char **argv, const bench_settings *settings) {
    bool is_known = false;
    for (size_t i = 0; bench_contender_at(i); i++) {
        const bench_contender *contender = bench_contender_at(i);
        if (strcmp(contender->name, argv[1]) != 0 || strcmp(sort_names[contender->sort], argv[2]) != 0) continue;
        if (suits(contender, settings)) return contender;
        is_known = true;
    }
    if (!is_known) fail_with_usage(argv[0]);
    bench_fail("%s has no table with %zu check bits and %zu value bits; see bench/README.md for its widths", argv[1],
               settings->check_bits, settings->value_bits);
}

/* Refuses the options that do not go together, and sets those that follow from others. */
static void settle_options(bench_arguments *arguments) {
    bench_settings *settings = &arguments->settings;
    if (settings->is_mutable && !(settings->check_bits && settings->value_bits))
        bench_fail("--mutable needs --check-bits and --value-bits");
    if (settings->has_exclusions && !(arguments->skew && strchr(arguments->skew, '%')))
        bench_fail("--exclude needs --skew with a share, such as 1.4%%");
    if (!arguments->skew) return;
    if (settings->check_bits || settings->value_bits || arguments->builds > 1)
        bench_fail("--skew does not go with --check-bits, --value-bits or --builds");
    settings->value_bits = 64;
}

bench_arguments bench_parse_arguments(int argc, char **argv) {
    /* These keep the number of keys times the size of one within 64 bits. */
    const double most_keys = 1e12;
    const double most_others = 1e5;
    if (argc < 4) fail_with_usage(argv[0]);
    size_t n = bench_parse_count("N", argv[3], most_keys);
    bench_arguments arguments = {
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
            arguments.settings.threads = bench_parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--check-bits") == 0)
            arguments.settings.check_bits = bench_parse_count(option, argv[++i], 64);
        else if (strcmp(option, "--value-bits") == 0)
            arguments.settings.value_bits = bench_parse_count(option, argv[++i], 64);
        else if (strcmp(option, "--mutable") == 0)
            arguments.settings.is_mutable = true;
        else if (strcmp(option, "--skew") == 0 && i + 1 < argc)
            arguments.skew = argv[++i];
        else if (strcmp(option, "--exclude") == 0)
            arguments.settings.has_exclusions = true;
        else if (strcmp(option, "--builds") == 0)
            arguments.builds = bench_parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--time-limit") == 0)
            arguments.time_limit = (unsigned)bench_parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--table-bytes") == 0)
            arguments.settings.table_bytes = bench_parse_count(option, argv[++i], most_keys);
        else if (strcmp(option, "--gamma") == 0)
            arguments.settings.gamma = bench_parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--rank-interval") == 0)
            arguments.settings.rank_interval = bench_parse_count(option, argv[++i], most_others);
        else if (strcmp(option, "--no-spill") == 0)
            arguments.settings.no_spill = true;
        else if (strcmp(option, "--no-check") == 0)
            arguments.check = false;
        else if (strcmp(option, "--no-lookups") == 0)
            arguments.lookups = false;
        else
            fail_with_usage(argv[0]);
    }
    settle_options(&arguments);
    arguments.contender = find_contender(argv, &arguments.settings);
    return arguments;
}
