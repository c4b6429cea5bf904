#include "histogram.h"

#include "destination.h"
#include "support/folder.h"
#include "support/numbers.h"
#include "support/same_file.h"

enum { MOST_BUFFERED = 16 << 10 };

static void flush_lines(histogram_file *file) {
    if (!file->has_failed) file->has_failed = !output_print(&file->out, bytes_in(&file->lines), &file->failure);
    file->lines.size = 0;
}

static void add_line(void *context, uint64_t count, uint64_t keys) {
    histogram_file *file = context;
    char *cursor = buffer_reserve(&file->lines, 2 * (size_t)NUMBER_ROOM + 2);
    cursor = print_uint(cursor, count);
    *cursor++ = '\t';
    cursor = print_uint(cursor, keys);
    *cursor++ = '\n';
    file->lines.size = (size_t)(cursor - file->lines.data);
    if (file->lines.size > MOST_BUFFERED) flush_lines(file);
}

void histogram_connect(histogram_file *file, const arguments *given, keyless_options *options) {
    file->given = given;
    if (!given->histogram) return;
    options->histogram = add_line;
    options->histogram_context = file;
}

static bool stat_folder(const char *path, struct stat *folder) {
    char name[PATH_MAX];
    return stat(folder_of(path, name), folder) == 0;
}

/* Whether two paths would be one file, although neither may exist yet. */
static bool have_same_name(const char *left, const char *right) {
    struct stat first, second;
    return strcmp(without_folder(left), without_folder(right)) == 0 && stat_folder(left, &first) &&
           stat_folder(right, &second) && is_same_file(&first, &second);
}

static bool check_path(const histogram_file *file, problem *why) {
    const char *path = file->given->histogram, *table = file->given->output;
    if (!have_same_name(path, table) && check_query_output(path, table, file->set, why)) return true;
    return fail(why, "%s: is an input or a table, which the histogram would replace; give --histogram another file",
                path);
}

bool histogram_open(histogram_file *file, const input_set *set, problem *why) {
    if (!file->given->histogram) return true;
    file->set = set;
    file->is_open = true;
    return output_open(&file->out, file->given->histogram, why) && check_path(file, why);
}

/* The path is checked again, since a symbolic link may lead to the table only now that it exists. */
bool histogram_commit(histogram_file *file, problem *why) {
    if (!file->is_open) return true;
    flush_lines(file);
    if (file->has_failed) return fail(why, "%s", file->failure.message);
    return check_path(file, why) && output_commit(&file->out, why);
}

void histogram_close(histogram_file *file) {
    if (file->is_open) output_close(&file->out);
    buffer_free(&file->lines);
}
