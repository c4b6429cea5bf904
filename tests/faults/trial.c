#include "trial.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/files.h"

static const char folder[] = "output", path[] = "output/table.kl", link_path[] = "link.kl", old[] = "the old content";
enum { OLD_MODE = 0604 };

static long runs[FAULT_KINDS], failures[FAULT_KINDS];

void print_fault_counts(void) {
    for (fault_kind kind = NO_MEMORY; kind <= SHORTENED; kind++)
        printf("%s: %ld runs with a fault, of which %ld reported it\n", fault_names[kind], runs[kind], failures[kind]);
}

static void check_error(const trial *subject, fault_kind kind, keyless_status status, const keyless_error *error) {
    assert_failure(status, error, status);
    if (!subject->expected && status == KEYLESS_ERROR_DUPLICATE) return;
    const bool fits = kind == NO_MEMORY ? status == KEYLESS_ERROR_MEMORY || error->system_error == ENOMEM
                                        : (kind == IO_ERROR || kind == QUERY_ERROR) && error->system_error == EIO;
    REQUIRE(fits, "%s gave the error: %s", fault_names[kind], error->message);
}

static void check_file(const trial *subject, bool is_replaced) {
    assert_int_equal(count_entries(folder), is_replaced || !subject->is_new_file);
    if (is_replaced) assert_file_holds(path, subject->expected);
    if (subject->is_new_file) return;
    struct stat about;
    assert_true(stat(path, &about) == 0 && (about.st_mode & 0777) == OLD_MODE);
    if (is_replaced) return;
    size_t size;
    char *content = read_file(path, &size);
    assert_string_equal(content, old);
    free(content);
}

/* Returns whether the plan came to a fault. */
static bool run_once(const trial *subject, fault_plan plan) {
    remove(path);
    if (subject->to_file && !subject->is_new_file) {
        write_file(path, old, sizeof old);
        assert_int_equal(chmod(path, OLD_MODE), 0);
    }
    const size_t entries = count_entries(".");
    const holdings before = current_holdings();
    keyless_table *table = NULL;
    keyless_output output = {.table = &table};
    if (subject->to_file) output = (keyless_output){.path = subject->is_new_file ? path : link_path};
    keyless_error error = {0};

    inject(plan);
    const keyless_status status = subject->work(subject->context, &output, &error);
    const bool has_struck = inject((fault_plan){0}) > 0;

    runs[plan.kind] += has_struck;
    failures[plan.kind] += has_struck && status && status != KEYLESS_ERROR_DUPLICATE;
    if (status) check_error(subject, has_struck ? plan.kind : NOTHING, status, &error);
    assert_true(status ? !table : subject->expected != NULL);
    if (subject->to_file) check_file(subject, !status || strstr(error.message, "is written, but"));
    if (!subject->to_file && !status) assert_same_and_free(table, subject->expected);
    assert_int_equal(count_entries("."), entries);
    const holdings after = current_holdings();
    REQUIRE(memcmp(&before, &after, sizeof after) == 0,
            "%s at call %ld leaks %ld blocks, %ld pages, %ld files, %ld threads", fault_names[plan.kind], plan.nth,
            after.blocks - before.blocks, after.pages - before.pages, after.descriptors - before.descriptors,
            after.threads - before.threads);
    return has_struck;
}

static long stride(const trial *subject, long nth) {
    if (!subject->is_slow || getenv("EVERY_FAULT")) return 1;
    return 1 + (TESTS_SMALL ? 2 * nth : nth / 2);
}

void assert_survives_faults(trial subject) {
    assert_int_equal(mkdir(folder, 0700) || symlink(path, link_path), 0);
    long total = 0;
    for (fault_kind kind = NO_MEMORY; kind <= SHORTENED; kind++) {
        /* A writer that cannot tell whether a temporary name is its own leaves it for the next one. */
        if (kind == QUERY_ERROR && subject.lacks) continue;
        if (subject.only && kind != subject.only) continue;
        const bool only_persists = subject.is_slow && kind >= INTERRUPTED;
        const bool may_persist = only_persists || (!subject.is_slow && kind != QUERY_ERROR);
        for (int persists = only_persists; persists <= may_persist; persists++) {
            fault_plan plan = {kind, 1, persists, subject.lacks, 0};
            for (; run_once(&subject, plan); plan.nth += stride(&subject, plan.nth)) {
                total++;
                if (only_persists) break;
            }
        }
    }
    assert_true(total > 0);
    remove(path);
    assert_int_equal(rmdir(folder) || unlink(link_path), 0);
}
