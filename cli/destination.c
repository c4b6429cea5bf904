#include "destination.h"
#include "support/same_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "input/sniff.h"
#include "support/bytes.h"
#include "support/folder.h"
#include "support/output.h"
#include "table.h"

typedef enum content { OTHER_CONTENT, TABLE_CONTENT, PATCH_CONTENT } content;

/* Returns false if the file cannot be read. */
static bool read_magic(const char *path, content *found) {
    char head[8];
    FILE *file = fopen(path, "re");
    if (!file) return false;
    const size_t size = fread(head, 1, sizeof head, file);
    const bool is_read = !ferror(file);
    (void)fclose(file);
    *found = is_patch((keyless_bytes){head, size}) ? PATCH_CONTENT : OTHER_CONTENT;
    if (size > 0 && keyless_has_magic(head, size)) *found = TABLE_CONTENT;
    return is_read;
}

static bool check_folder(const char *path, problem *why) {
    char folder[PATH_MAX];
    return access(folder_of(path, folder), W_OK | X_OK) == 0 || cannot_write(path, why);
}

/* An empty file, as from mktemp, has nothing to lose. */
static bool check_path(const char *path, bool force, problem *why) {
    if (!path) return fail(why, "there is no file to write; name it with -o TABLE");
    if (strcmp(path, "-") == 0) return fail(why, "a table cannot go to standard output; name a file with -o TABLE");
    struct stat status;
    if (stat(path, &status) != 0) return errno == ENOENT ? check_folder(path, why) : cannot_write(path, why);
    if (!S_ISREG(status.st_mode)) return fail(why, "%s: is not a regular file; name a file with -o TABLE", path);
    if (force || status.st_size == 0) return true;
    content old;
    if (!read_magic(path, &old))
        return fail(why, "%s: exists and cannot be read: %s; replace it with --force", path, strerror(errno));
    if (old == TABLE_CONTENT) return true;
    return fail(why,
                "%s: exists and is not a keyless table; if the input and output are not swapped, replace it with "
                "--force",
                path);
}

static bool check_tmpdir(const char *path, problem *why) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        errno = ENOTDIR;
    else if (access(path, W_OK | X_OK) == 0)
        return true;
    return fail(why, "%s: cannot hold scratch files: %s; give --tmpdir a writable folder", path, strerror(errno));
}

bool check_output(const arguments *given, problem *why) {
    return check_path(given->output, given->force, why) &&
           (!given->build.tmpdir || check_tmpdir(given->build.tmpdir, why));
}

static bool refuse_input(const char *path, problem *why) {
    return fail(why, "%s: is both an input and the output; name another file with -o TABLE", path);
}

bool check_output_is_no_input(const char *path, const input_set *set, problem *why) {
    struct stat output;
    return stat(path, &output) != 0 || !input_set_find(set, &output) || refuse_input(path, why);
}

bool check_output_is_not(const char *path, const char *input_path, problem *why) {
    struct stat output, other;
    return stat(path, &output) != 0 || stat(input_path, &other) != 0 || !is_same_file(&output, &other) ||
           refuse_input(path, why);
}

/* A table cannot be made again from what it holds, so text never replaces one. */
static bool check_holds_no_table(const char *path, problem *why) {
    content old;
    if (!read_magic(path, &old)) return errno == EACCES || cannot_write(path, why);
    return old != TABLE_CONTENT ||
           fail(why, "%s: is a keyless table, and this command writes text; name another file with -o", path);
}

/* If a patch's name was forgotten, the first input has taken its place. */
static bool check_holds_patch(const char *path, problem *why) {
    content old;
    if (!read_magic(path, &old)) return cannot_write(path, why);
    return old == PATCH_CONTENT ||
           fail(why, "%s: exists and is not a keyless patch; name another file with --write-patch, or remove it", path);
}

static bool check_other_output(const char *path, const char *table_path, const input_set *set,
                               bool (*check_old_content)(const char *path, problem *why), problem *why) {
    const bool is_standard = names_standard_output(path);
    struct stat file, table;
    if (is_standard && fstat(STDOUT_FILENO, &file) != 0) return true;
    if (!is_standard && stat(path, &file) != 0) return errno == ENOENT || cannot_write(path, why);
    if (!S_ISREG(file.st_mode)) return true;
    const input *same = input_set_find(set, &file);
    if (same) return fail(why, "%s: is both an input and the output; write to another file", same->stream.name);
    if (stat(table_path, &table) == 0 && is_same_file(&table, &file))
        return fail(why, "%s: is both the table and the output; write to another file", table_path);
    return is_standard || file.st_size == 0 || check_old_content(path, why);
}

bool check_query_output(const char *path, const char *table_path, const input_set *set, problem *why) {
    return check_other_output(path, table_path, set, check_holds_no_table, why);
}

bool check_patch_output(const char *path, const char *table_path, const input_set *set, problem *why) {
    return check_other_output(path, table_path, set, check_holds_patch, why);
}

static const char *last_component(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A device such as /dev/null may take both. */
static bool is_same_output(const output_stream *first, const output_stream *second) {
    struct stat left, right;
    if (first->type != second->type) return false;
    if (first->type == OUTPUT_FILE)
        return strcmp(last_component(first->file.target), last_component(second->file.target)) == 0 &&
               stat(first->file.folder, &left) == 0 && stat(second->file.folder, &right) == 0 &&
               is_same_file(&left, &right);
    return fstat(first->descriptor, &left) == 0 && fstat(second->descriptor, &right) == 0 &&
           is_same_file(&left, &right) && !S_ISCHR(left.st_mode);
}

bool check_outputs_differ(const output_stream *first, const output_stream *second, problem *why) {
    return !is_same_output(first, second) ||
           fail(why, "%s: is named for both mates; name two files, or give one -o to interleave the pairs",
                second->path ? second->path : "standard output");
}

/* A filter is little but its check bits, so the default's safety is most of its size. */
static void print_saving(const keyless_info *info) {
    enum { DEFAULT_BITS = 32, FEWER_BITS = 16 };
    if (info->kind == KEYLESS_FILTER && info->check_bits == DEFAULT_BITS && info->keys)
        (void)fprintf(stderr, " (--fp-rate 2^-%d would save about %d bits/key)", FEWER_BITS, DEFAULT_BITS - FEWER_BITS);
}

/* Returns roughly the bytes that a build would save. In it, a changed key has a cell in place of its signature and its
 * 64-bit value. New strings and rows take about as much either way. */
static double estimate_saving(const keyless_info *info) {
    enum { INT_CHANGE_BYTES = 12, OTHER_CHANGE_BYTES = 20, LONGEST_INT_KMER = 32, SLOT_BITS = 2 };
    const bool signs_integers =
        info->key_type == KEYLESS_KEY_INT || (info->kmer_length && info->kmer_length <= LONGEST_INT_KMER);
    const double change_bytes =
        (signs_integers ? INT_CHANGE_BYTES : OTHER_CHANGE_BYTES) + (info->kind == KEYLESS_MAP ? 8 : 0);
    const unsigned value_bits = info->value_type == KEYLESS_VALUE_ROW ? 0 : info->value_bits;
    return (double)info->changes * (change_bytes - (info->check_bits + value_bits + SLOT_BITS) / 8.0);
}

static void print_changes(const keyless_table *table) {
    enum { LEAST_SAVING = 4096, LEAST_SHARE_DIVISOR = 4 };
    const keyless_info *info = keyless_describe(table);
    if (!info->changes) return;
    (void)fprintf(stderr, ", %" PRIu64 " change%s in %" PRIu64 " bytes", info->changes, plural(info->changes),
                  info->change_bytes);
    const double saving = estimate_saving(info);
    if (saving >= LEAST_SAVING && saving * LEAST_SHARE_DIVISOR >= (double)keyless_size_bytes(table))
        (void)fputs(" (a rebuild would be smaller)", stderr);
}

static void print_skipped(const build_summary *summary) {
    if (summary->skipped)
        (void)fprintf(stderr, ", %" PRIu64 " %s%s skipped", summary->skipped, summary->skipped_noun,
                      plural(summary->skipped));
    if (summary->short_sequences)
        (void)fprintf(stderr, ", %" PRIu64 " short sequence%s skipped", summary->short_sequences,
                      plural(summary->short_sequences));
}

void print_patch_summary(const char *path, const char *table_path, size_t size, const build_summary *summary) {
    (void)fprintf(stderr, "%s: patch for %s", names_standard_output(path) ? "standard output" : path, table_path);
    print_skipped(summary);
    (void)fprintf(stderr, ", %zu bytes, %.2f s\n", size, summary->seconds);
}

/* The build has succeeded by now, so a table that cannot be opened again merely gets no summary. */
void print_summary(const keyless_output *output, const build_summary *summary) {
    keyless_table *table;
    if (keyless_open(output->path, KEYLESS_NO_VERIFY, &table, NULL) != KEYLESS_OK) return;
    const keyless_info *info = keyless_describe(table);
    uint64_t repeats = output->records > info->keys ? output->records - info->keys : 0;
    (void)fprintf(stderr, "%s: %s%s of %" PRIu64 " %s key%s", output->path, info->is_mutable ? "mutable " : "",
                  keyless_kind_name(info->kind), info->keys, name_key_type(table).text, plural(info->keys));
    if (info->kind == KEYLESS_MAP) (void)fprintf(stderr, " to %s values", name_value_type(table).text);
    if (repeats) (void)fprintf(stderr, " (%" PRIu64 " repeat%s merged)", repeats, plural(repeats));
    if (info->has_exclusions && !summary->is_update)
        (void)fprintf(stderr, ", %" PRIu64 " record%s excluded", summary->excluded_records,
                      plural(summary->excluded_records));
    print_changes(table);
    print_skipped(summary);
    (void)fprintf(stderr, ", %zu bytes", keyless_size_bytes(table));
    if (info->keys) (void)fprintf(stderr, ", %.2f bits/key", bits_per_key(table));
    const char *unchecked = info->has_exclusions ? " (exact only for the keys given)" : " (any key gets an answer)";
    (void)fprintf(stderr, ", fp-rate %s%s", name_fp_rate(table).text, info->check_bits ? "" : unchecked);
    if (!summary->is_update) print_saving(info);
    (void)fprintf(stderr, ", %.2f s\n", summary->seconds);
    keyless_free(table);
}
