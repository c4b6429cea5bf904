/* keyless build */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "commands.h"
#include "input/source.h"
#include "support/bytes.h"
#include "table.h"

static bool is_table_file(const char *path) {
    char head[8];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    ssize_t size = read(descriptor, head, sizeof head);
    close(descriptor);
    return size > 0 && keyless_has_magic(head, (size_t)size);
}

static bool cannot_write(const char *path, problem *why) {
    return fail(why, "%s: cannot write: %s", path, strerror(errno));
}

static bool check_folder(const char *path, problem *why) {
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK | X_OK) == 0 || cannot_write(path, why);
}

/* Runs before any input is read, so that a long build does not end in a refusal. An empty file, as from mktemp, has
 * nothing to lose. */
static bool check_output(const char *path, bool force, problem *why) {
    if (!path) return fail(why, "build needs a file to write; name it with -o TABLE");
    if (strcmp(path, "-") == 0) return fail(why, "a table cannot go to standard output; name a file with -o TABLE");
    struct stat status;
    if (stat(path, &status) != 0) return errno == ENOENT ? check_folder(path, why) : cannot_write(path, why);
    if (!S_ISREG(status.st_mode)) return fail(why, "%s: is not a regular file; name a file with -o TABLE", path);
    if (force || status.st_size == 0 || is_table_file(path)) return true;
    return fail(why,
                "%s: exists and is not a keyless table; if the input and output are not swapped, replace it with "
                "--force",
                path);
}

static bool check_output_is_no_input(const char *path, const input_set *set, problem *why) {
    struct stat output;
    if (stat(path, &output) != 0 || !input_set_find(set, &output)) return true;
    return fail(why, "%s: is both an input and the output; name another file with -o TABLE", path);
}

static bool check_mutable(const keyless_options *options, keyless_value_type type, problem *why) {
    if (options->value_bits && !options->is_mutable)
        return fail(why, "--value-bits needs --mutable; other maps take the width that their values need");
    if (options->is_mutable && (options->kind != KEYLESS_MAP || is_string_type(type)))
        return fail(why, "--mutable is for a map with values of type uint, int or float");
    return true;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The build has succeeded by now, so a table that cannot be opened again merely gets no summary. */
static void print_summary(const keyless_output *output, double seconds) {
    keyless_table *table;
    if (keyless_open(output->path, KEYLESS_NO_VERIFY, &table, NULL) != KEYLESS_OK) return;
    const keyless_info *info = keyless_describe(table);
    uint64_t repeats = output->records > info->keys ? output->records - info->keys : 0;
    (void)fprintf(stderr, "%s: %s%s of %" PRIu64 " %s key%s", output->path, info->is_mutable ? "mutable " : "",
                  keyless_kind_name(info->kind), info->keys, keyless_key_type_name(info->key_type), plural(info->keys));
    if (info->kind == KEYLESS_MAP) (void)fprintf(stderr, " to %s values", keyless_value_type_name(info->value_type));
    if (repeats) (void)fprintf(stderr, " (%" PRIu64 " repeat%s merged)", repeats, plural(repeats));
    (void)fprintf(stderr, ", %zu bytes", keyless_size_bytes(table));
    if (info->keys) (void)fprintf(stderr, ", %.2f bits/key", bits_per_key(table));
    (void)fprintf(stderr, ", fp-rate %s%s, %.2f s\n", name_fp_rate(table).text,
                  info->check_bits ? "" : " (any key gets an answer)", seconds);
    keyless_free(table);
}

static int run_build(const arguments *given, problem *why) {
    double start = seconds_now();
    keyless_options options = given->build;
    if (!parse_kind(given->operands.words[0], &options.kind, why) ||
        !check_mutable(&options, given->input.value_type, why) || !check_output(given->output, given->force, why))
        return EXIT_ERROR;

    input_options reading = given->input;
    reading.for_map = options.kind == KEYLESS_MAP;
    reading.needs_numbers = options.is_mutable;
    input_set set;
    keyless_output output = {.path = given->output};
    bool built = input_set_init(&set, &reading, given->operands.words + 1, given->operands.count - 1, why) &&
                 check_output_is_no_input(given->output, &set, why) && build_from_inputs(&set, &options, &output, why);
    input_set_free(&set);
    if (!built) return EXIT_ERROR;
    if (!given->quiet) print_summary(&output, seconds_now() - start);
    return EXIT_SUCCESS;
}

const command COMMAND_BUILD = {
    .name = "build",
    .bit = FOR_BUILD,
    .usage = "map|filter|mphf INPUT... -o TABLE",
    .summary = "Build a table from files of records; '-' is standard input.",
    .details = "A map answers with the key's value, and calls other keys absent (fp-rate 2^-32).\n"
               "A filter answers present or absent, and takes few other keys for its own (2^-8).\n"
               "An mphf gives each of its n keys its own number below n; without --fp-rate, any\n"
               "other key gets one of those numbers too.\n\n"
               "  keyless build mphf words.txt -o words.kl\n"
               "  keyless build filter words.txt --fp-rate 1e-6 -o known.kl\n"
               "  keyless build map stock.tsv --mutable --value-bits 16 -o stock.kl\n"
               "  keyless build map ages.tsv -o ages.kl\n"
               "  keyless build map users.tsv --key email --value id -o users.kl\n"
               "  seq 1000 | keyless build map - --key-type int --row-numbers -o rows.kl\n",
    .fewest_operands = 2,
    .run = run_build,
};
