#include "files.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#if TESTS_COVERAGE
#include <gcov.h>
#endif

#include "tables.h"

static char folder_path[PATH_MAX];

int enter_new_folder(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder_path, sizeof folder_path, "%s/keyless-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder_path) ? chdir(folder_path) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position) {
    (void)status, (void)type, (void)position;
    return remove(path);
}

int remove_current_folder(void) { return chdir("/") || nftw(folder_path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

size_t count_entries(const char *folder) {
    DIR *listing = opendir(folder);
    REQUIRE(listing, "cannot list %s", folder);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return count;
}

void write_file(const char *path, const void *data, size_t size) {
    remove(path); /* some file systems flush a file that is truncated and rewritten, which is slow */
    FILE *file = fopen(path, "wb");
    REQUIRE(file, "cannot create %s", path);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void *read_file(const char *path, size_t *size) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fstat(fileno(file), &status) == 0, "cannot read %s", path);
    *size = (size_t)status.st_size;
    void *content = allocate(*size + 1, 1);
    assert_int_equal(fread(content, 1, *size, file), *size);
    fclose(file);
    return content;
}

void assert_file_holds(const char *path, const keyless_table *table) {
    size_t size = 0;
    uint8_t *expected = serialize(table), *content = read_file(path, &size);
    assert_int_equal(size, keyless_size_bytes(table));
    REQUIRE(memcmp(content, expected, size) == 0, "%s holds other bytes than the table", path);
    free(content);
    free(expected);
}

/* gcov would do it at exit, which a child skips. */
static void save_line_counts(void) {
#if TESTS_COVERAGE
    __gcov_dump();
#endif
}

int in_child(int (*work)(void *context), void *context) {
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        /* cmocka's handlers would carry on with the remaining tests in the child. */
        static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
        for (size_t i = 0; i < COUNT(crashes); i++) signal(crashes[i], SIG_DFL);
        int result = work(context);
        save_line_counts();
        _exit(result);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
