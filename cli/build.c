/* keyless build */
#include "build.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "budget.h"
#include "commands.h"
#include "destination.h"
#include "histogram.h"
#include "input/sample.h"
#include "input/source.h"
#include "options.h"
#include "progress.h"
#include "support/bytes.h"
#include "support/interrupt.h"
#include "support/zones.h"

static bool check_options(const keyless_options *options, keyless_value_type type, problem *why) {
    if (options->value_bits && !options->is_mutable)
        return fail(why, "--value-bits needs --mutable; other maps take the width that their values need");
    if (options->is_mutable && (options->kind != KEYLESS_MAP || is_string_type(type)))
        return fail(why, "--mutable is for a map with values of type uint, int or float");
    const bool tunes_bbhash = options->gamma != 0 || options->rank_interval || options->levels;
    if (tunes_bbhash && options->method != KEYLESS_METHOD_BBHASH)
        return fail(why, "--gamma, --rank-interval and --levels need an mphf with --method bbhash");
    if (options->has_exclusions && options->kind != KEYLESS_FILTER)
        return fail(why, "--exclude is for a filter; drop it, or start with `keyless build filter`");
    return true;
}

/* The program itself has no use for a zone, but those who read the table in Python do. */
static bool check_zones(column_list types, const char *option, problem *why) {
    for (size_t i = 0; i < types.count; i++) {
        const char *zone = types.columns[i].time_zone;
        if (zone && !is_known_zone(zone))
            return fail(why,
                        "%s: this system knows no time zone %s; give UTC, an offset such as +05:30, or a name such as "
                        "Europe/Berlin, which needs the package tzdata",
                        option, keyless_quote(bytes_of(zone)).text);
    }
    return true;
}

static bool check_no_spill(const keyless_options *options, const input_set *set, problem *why) {
    for (size_t i = 0; options->no_spill && i < set->count; i++)
        if (!stream_is_repeatable(&set->inputs[i].stream))
            return fail(why,
                        "%s: can be read only once, and --no-spill reads the input again; give a file, not a pipe, or "
                        "drop --no-spill",
                        set->inputs[i].stream.name);
    return true;
}

static bool build_with_progress(input_set *set, keyless_options options, bool quiet, keyless_output *output,
                                problem *why) {
    progress_bar bar = progress_start(quiet);
    options.progress = report_progress;
    options.progress_context = &bar;
    bool built = catch_interrupts(why) && build_from_inputs(set, &options, output, why);
    progress_erase(&bar);
    return built;
}

/* After an update the count of keys may be too low, so a table with changes is not known to be empty. */
static bool may_hold_keys(const char *path) {
    keyless_table *table;
    if (keyless_open(path, KEYLESS_NO_VERIFY, &table, NULL) != KEYLESS_OK) return false;
    const bool has_keys = keyless_describe(table)->keys > 0 || keyless_describe(table)->changes > 0;
    keyless_free(table);
    return has_keys;
}

bool prepare_build(const arguments *given, keyless_options *options, input_set *set, problem *why) {
    *options = given->build;
    *set = (input_set){0};
    if (!parse_kind(given->operands.words[0], &options->kind, why)) return false;
    if (!check_options(options, given->input.value_type, why)) return false;
    if (!check_zones(given->input.key_types, "--key-type", why)) return false;
    if (!check_zones(given->input.value_types, "--value-type", why)) return false;
    if (!check_output(given, why)) return false;

    input_options reading = given->input;
    reading.for_map = options->kind == KEYLESS_MAP;
    reading.needs_numbers = options->is_mutable;
    if (!gather_inputs(set, &reading, given, why) || !check_output_is_no_input(given->output, set, why)) return false;
    if (!given->force && may_hold_keys(given->output)) set->protected_table = given->output;
    return check_no_spill(options, set, why);
}

static void report_stray_keys(const input_set *set) {
    const keyless_report *found = &set->report;
    if (found->stray_keys == 0) return;
    complain("%s: note: this key does not have the %" PRIu64 " hex digits that most do (%" PRIu64 " such key%s), so "
             "queries of any length are taken; leave them out with --key-type hex:%" PRIu64 " --skip-invalid",
             name_place(set, found->first_stray_place).text, found->usual_digits, found->stray_keys,
             plural(found->stray_keys), found->usual_digits);
}

void report_build(const input_set *set, const keyless_options *options, const keyless_output *output, double seconds) {
    const build_summary summary = {
        .excluded_records = set->excluded_records,
        .skipped = set->report.skipped,
        .skipped_noun = set->has_sequences ? "window" : "record",
        .short_sequences = set->short_sequences,
        .seconds = seconds,
    };
    keyless_output shown = *output;
    if (may_leave_keys_out(options)) shown.records = 0; /* the records beyond the keys are not all merged repeats */
    print_summary(&shown, &summary);
    report_warnings(set);
    report_stray_keys(set);
    if (output->records && !set->has_other_than_digests)
        complain("hint: every key looks like a hex digest; with --key-type hex, either letter case would match");
}

static int run_build(const arguments *given, problem *why) {
    double start = seconds_now();
    keyless_options options;
    input_set set;
    keyless_output output = {.path = given->output};
    histogram_file histogram = {0};
    bool built = prepare_build(given, &options, &set, why) && share_memory(&options, &set, why);
    histogram_connect(&histogram, given, &options);
    if (built) built = histogram_open(&histogram, &set, why);
    if (built) built = build_with_progress(&set, options, given->quiet, &output, why);
    if (built) built = histogram_commit(&histogram, why);
    histogram_close(&histogram);
    if (built && !given->quiet) report_build(&set, &options, &output, seconds_now() - start);
    input_set_free(&set);
    return built ? EXIT_SUCCESS : EXIT_ERROR;
}

const command COMMAND_BUILD = {
    .name = "build",
    .bit = FOR_BUILD,
    .usage = "map|filter|mphf INPUT... -o TABLE",
    .summary = "Build a table from files of records; '-' is standard input.",
    .details = "A map answers with the key's value, and calls other keys absent (fp-rate 2^-32).\n"
               "A filter answers present or absent, and takes few other keys for its own (2^-32).\n"
               "An mphf gives each of its n keys its own number below n; without --fp-rate, any\n"
               "other key gets one of those numbers too.\n\n"
               "A filter never takes a key from --exclude for its own. With --fp-rate 1 it is\n"
               "then exact for the keys that it has seen, and says nothing about the rest.\n"
               "Method entropy suits a map with skewed values, and cascade takes up to 16 values.\n"
               "Method split gives the smallest mphf.\n\n"
               "--key-type and --value-type take one type, or a list with one for each column.\n"
               "There are also bool, int8 to uint64, date, timestamp[ms], timestamp[us, UTC],\n"
               "decimal(10,2) and uuid; and for values float16, float32, duration[s] and vectors\n"
               "such as float32[384]. Among several values, an empty cell is a null.\n\n"
               "  keyless build mphf words.txt -o words.kl\n"
               "  keyless build filter words.txt --fp-rate 1e-6 -o known.kl\n"
               "  keyless build filter revoked.txt --exclude valid.txt --fp-rate 1 -o revoked.kl\n"
               "  keyless build map stock.tsv --mutable --value-bits 16 -o stock.kl\n"
               "  keyless build map ages.tsv -o ages.kl\n"
               "  keyless build map users.tsv --key email --value id -o users.kl\n"
               "  keyless build map days.csv --key 1,2 --key-type text,date --value 3,4 -o days.kl\n"
               "  keyless build mphf ids.u64le --memory 256M --tmpdir /scratch -o ids.kl\n"
               "  keyless build map hashes.txt --delimiter : --key-type hex -o hashes.kl\n"
               "  keyless build map reads.fq --key-type kmer:31 --value count -o counts.kl\n"
               "  seq 1000 | keyless build map - --key-type int --row-numbers -o rows.kl\n",
    .fewest_operands = 2,
    .run = run_build,
};
