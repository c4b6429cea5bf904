/* A file is replaced all at once: whatever goes wrong, it holds the old table or the new, with nothing left beside. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/files.h"
#include "support/tables.h"

static const char path[] = "table.kl";

/* A table that is saved at `path`, and a larger one to replace it with. */
typedef struct replacement {
    keyless_options options;
    sample old, new;
    bool by_building; /* build straight into the file, instead of saving `new` */
} replacement;

static replacement prepare(void **state) {
    const keyless_options *options = &case_of(state)->options;
    replacement job = {*options, make_sample(options, 100), make_sample(options, 50000), false};
    ASSERT_OK(keyless_save(job.old.table, path, &error));
    return job;
}

static void free_replacement(replacement *job) {
    free_sample(&job->old);
    free_sample(&job->new);
}

static keyless_status replace(const replacement *job, const char *target, keyless_error *error) {
    if (!job->by_building) return keyless_save(job->new.table, target, error);
    return try_stream(&job->options, &(feed){.set = &job->new.set}, &(keyless_output){.path = target}, error);
}

static void assert_only_file_holds(const keyless_table *table) {
    assert_file_holds(path, table);
    assert_int_equal(count_entries("."), 1);
}

static void for_saving_and_building(void **state, void (*check)(replacement *job)) {
    for (int by_building = 0; by_building < 2; by_building++) {
        replacement job = prepare(state);
        job.by_building = by_building;
        check(&job);
        free_replacement(&job);
    }
}

static void check_reader_keeps_its_answers(replacement *job) {
    keyless_table *mapped = NULL;
    ASSERT_OK(keyless_open(path, 0, &mapped, &error));
    ASSERT_OK(replace(job, path, &error));
    assert_only_file_holds(job->new.table);
    assert_holds(mapped, &job->old.set);

    ASSERT_OK(keyless_save(mapped, path, &error));
    assert_only_file_holds(job->old.table);
    keyless_free(mapped);
}

static void a_reader_keeps_its_answers_when_the_file_is_replaced(void **state) {
    for_saving_and_building(state, check_reader_keeps_its_answers);
}

static void check_permissions_and_links(replacement *job) {
    assert_int_equal(chmod(path, 0640), 0);
    assert_int_equal(mkdir("links", 0700), 0);
    assert_int_equal(symlink("../table.kl", "links/latest.kl"), 0);
    ASSERT_OK(replace(job, "links/latest.kl", &error));
    assert_file_holds(path, job->new.table);

    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 07777, 0640);
    assert_int_equal(lstat("links/latest.kl", &status), 0);
    assert_true(S_ISLNK(status.st_mode));
    assert_int_equal(unlink("links/latest.kl") || rmdir("links"), 0);
}

static void a_link_is_followed_and_permissions_are_kept(void **state) {
    for_saving_and_building(state, check_permissions_and_links);
}

static void a_new_file_obeys_the_umask(void **state) {
    mode_t before = umask(027);
    replacement job = prepare(state);
    umask(before);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 07777, 0640);
    free_replacement(&job);
}

static void check_bad_paths(replacement *job) {
    keyless_error error = {0};
    assert_failure(replace(job, "missing/table.kl", &error), &error, KEYLESS_ERROR_IO);
    assert_int_equal(error.system_error, ENOENT);
    assert_mentions(error.message, "missing");

    assert_int_equal(mkdir("folder", 0700), 0);
    assert_failure(replace(job, "folder", &error), &error, KEYLESS_ERROR_IO);
    assert_int_equal(rmdir("folder"), 0);
    assert_only_file_holds(job->old.table);
}

static void a_path_that_cannot_be_written_is_named(void **state) { for_saving_and_building(state, check_bad_paths); }

static int set_limit(int resource, rlim_t limit) { return setrlimit(resource, &(struct rlimit){limit, limit}); }

/* A limit on file size stands in for a full disk. Its signal, unless ignored, ends the process in mid-write. */
static int replace_past_size_limit(void *context) {
    const replacement *job = context;
    if (prctl(PR_SET_DUMPABLE, 0) || set_limit(RLIMIT_FSIZE, keyless_size_bytes(job->new.table) / 2)) return -1;
    keyless_error error = {0};
    return replace(job, path, &error) == KEYLESS_ERROR_IO ? error.system_error : 0;
}

static void check_full_disk(replacement *job) {
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(in_child(replace_past_size_limit, job), EFBIG);
    assert_only_file_holds(job->old.table);
}

static void a_full_disk_leaves_the_old_table(void **state) { for_saving_and_building(state, check_full_disk); }

static void check_death(replacement *job) {
    signal(SIGXFSZ, SIG_DFL);
    assert_int_equal(in_child(replace_past_size_limit, job), -SIGXFSZ);
#ifdef KEYLESS_POSIX
    /* Without unnamed files, the unfinished one stays until the next write. */
    assert_file_holds(path, job->old.table);
    ASSERT_OK(keyless_save(job->old.table, path, &error));
#endif
    assert_only_file_holds(job->old.table);
}

static void dying_in_mid_write_leaves_the_old_table(void **state) { for_saving_and_building(state, check_death); }

static void a_failed_build_leaves_the_old_table(void **state) {
    replacement job = prepare(state);
    job.by_building = true;
    set_record(&job.new.set, 1000, 0, value_of(0) + 1);
    keyless_error error = {0};
    assert_failure(replace(&job, path, &error), &error, KEYLESS_ERROR_DUPLICATE);
    assert_only_file_holds(job.old.table);
    free_replacement(&job);
}

/* Returns false, to cancel, once the count at `context` has run out. */
static bool count_down(void *context, const char *phase, uint64_t done, uint64_t total) {
    (void)phase, (void)done, (void)total;
    int *calls_left = context;
    return (*calls_left)-- > 0;
}

static void cancelling_at_any_point_leaves_the_old_table(void **state) {
    replacement job = prepare(state);
    job.by_building = true;
    int calls_left = 0, allowed = 0;
    job.options.progress = count_down;
    job.options.progress_context = &calls_left;
    keyless_error error = {0};
    for (keyless_status status; (status = replace(&job, path, &error)) != KEYLESS_OK; calls_left = allowed) {
        allowed += 1 + allowed / 32; /* some methods report too often to try every call */
        assert_failure(status, &error, KEYLESS_ERROR_CANCELLED);
        assert_only_file_holds(job.old.table);
    }
    assert_true(allowed > 0 && calls_left >= 0);
    assert_only_file_holds(job.new.table);
    free_replacement(&job);
}

static int work_with_few_rights(void *context) {
    enum { NOBODY = 65534 }; /* permissions do not bind root */
    if (set_limit(RLIMIT_NOFILE, 64) || (geteuid() == 0 && seteuid(NOBODY) != 0 && errno != EINVAL)) return -1;
    keyless_table *mapped = NULL, *loaded = NULL;
    for (int round = 0; round < 100; round++) { /* more than the limit, so that a leaked descriptor shows */
        if (keyless_open(path, 0, &mapped, NULL) || keyless_load(path, 0, &loaded, NULL)) return 1;
        keyless_free(mapped);
        keyless_free(loaded);
    }
    return replace(context, "output/table.kl", NULL) == KEYLESS_OK ? 0 : 2;
}

static void check_few_rights(replacement *job) {
    assert_int_equal(mkdir("output", 0700) || chmod("output", 0777) || chmod(path, 0444) || chmod(".", 0555), 0);
    int result = in_child(work_with_few_rights, job);
    assert_int_equal(chmod(".", 0700), 0);
    assert_int_equal(result, 0);
    assert_file_holds("output/table.kl", job->new.table);
    assert_int_equal(unlink("output/table.kl") || rmdir("output"), 0);
}

static void a_read_only_table_and_folder_and_few_descriptors_suffice(void **state) {
    for_saving_and_building(state, check_few_rights);
}

/* Returns its argument on success. */
static void *replace_repeatedly(void *context) {
    for (int round = 0; round < 3; round++)
        if (replace(context, path, NULL) != KEYLESS_OK) return NULL;
    return context;
}

static void check_two_at_once(replacement *job) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, replace_repeatedly, job), 0);
    void *ours = replace_repeatedly(job), *theirs = NULL;
    assert_int_equal(pthread_join(thread, &theirs), 0);
    assert_true(ours && theirs);
    assert_only_file_holds(job->new.table);
}

static void two_writers_in_one_folder_both_succeed(void **state) { for_saving_and_building(state, check_two_at_once); }

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(a_reader_keeps_its_answers_when_the_file_is_replaced, LEADING),
        PROMISE(a_link_is_followed_and_permissions_are_kept, ONCE),
        PROMISE(a_new_file_obeys_the_umask, ONCE),
        PROMISE(a_path_that_cannot_be_written_is_named, ONCE),
        PROMISE(a_full_disk_leaves_the_old_table, LEADING),
        PROMISE(dying_in_mid_write_leaves_the_old_table, LEADING),
        PROMISE(a_failed_build_leaves_the_old_table, NOT_FILTERS | LEADING),
        PROMISE(cancelling_at_any_point_leaves_the_old_table, LEADING),
        PROMISE(a_read_only_table_and_folder_and_few_descriptors_suffice, LEADING),
        PROMISE(two_writers_in_one_folder_both_succeed, LEADING),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
