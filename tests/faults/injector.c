#include "injector.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const fault_names[] = {"nothing",     "no-memory", "no-thread", "io-error", "query-error",
                                   "interrupted", "shortened", "killed",    "paused"};

static fault_plan plan;
static atomic_long calls, faults, blocks, pages, descriptors, threads;

long inject(fault_plan next) {
    plan = next;
    calls = 0;
    return atomic_exchange(&faults, 0);
}

holdings current_holdings(void) { return (holdings){blocks, pages, descriptors, threads}; }

static void note(const char *line) {
    if (plan.log) dprintf(plan.log, "%s\n", line);
}

static bool strikes(fault_kind kind) {
    static _Thread_local bool struck_last;
    if (kind != plan.kind) return false;
    const long call = ++calls;
    const bool rests = struck_last && (kind == INTERRUPTED || kind == SHORTENED);
    struck_last = call == plan.nth || (call > plan.nth && plan.persists && !rests);
    if (!struck_last) return false;
    faults++;
    note("fault");
    return true;
}

static bool fails_with(int reason) {
    errno = reason;
    return true;
}

/* ---- Memory and threads ---- */

bool is_out_of_memory(void) { return strikes(NO_MEMORY) && fails_with(ENOMEM); }

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

static long pages_in(size_t size) { return ((long)size + getpagesize() - 1) / getpagesize(); }

WRAP(void *, malloc, size_t size) { return is_out_of_memory() ? NULL : counted(real_malloc(size)); }
WRAP(void *, calloc, size_t count, size_t size) {
    return is_out_of_memory() ? NULL : counted(real_calloc(count, size));
}
WRAP(char *, strdup, const char *text) { return is_out_of_memory() ? NULL : counted(real_strdup(text)); }

WRAP(void *, realloc, void *block, size_t size) {
    if (is_out_of_memory()) return NULL;
    return block ? real_realloc(block, size) : counted(real_realloc(NULL, size));
}

WRAP(int, posix_memalign, void **block, size_t alignment, size_t size) {
    const int failure = is_out_of_memory() ? ENOMEM : real_posix_memalign(block, alignment, size);
    blocks += !failure;
    return failure;
}

WRAP(void, free, void *block) {
    blocks -= block != NULL;
    real_free(block);
}

WRAP(void *, mmap, void *at, size_t size, int protection, int flags, int file, off_t offset) {
    void *mapped = is_out_of_memory() ? MAP_FAILED : real_mmap(at, size, protection, flags, file, offset);
    if (mapped != MAP_FAILED) pages += pages_in(size);
    return mapped;
}

WRAP(int, munmap, void *at, size_t size) {
    const int result = real_munmap(at, size);
    if (result == 0) pages -= pages_in(size);
    return result;
}

WRAP(int, mprotect, void *at, size_t size, int protection) {
    return is_out_of_memory() ? -1 : real_mprotect(at, size, protection);
}

/* Clearing huge pages would take most of the time of a small build. */
WRAP(int, madvise, void *at, size_t size, int advice) {
    return advice == MADV_HUGEPAGE ? 0 : real_madvise(at, size, advice);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *context) {
    const int failure = strikes(NO_THREAD) ? EAGAIN : real_pthread_create(thread, attributes, run, context);
    threads += !failure;
    return failure;
}

WRAP(int, pthread_join, pthread_t thread, void **result) {
    threads--;
    return real_pthread_join(thread, result);
}

/* ---- Files ---- */

static void reach(const char *call) {
    if (strikes(KILLED)) raise(SIGKILL);
    note(call);
}

static bool breaks(const char *call, fault_kind kind) {
    reach(call);
    return strikes(kind) && fails_with(EIO);
}

static bool transfer_breaks(const char *call, size_t *size) {
    if (*size > 1 && strikes(SHORTENED)) *size /= 2;
    return breaks(call, IO_ERROR) || (strikes(INTERRUPTED) && fails_with(EINTR));
}

static bool is_missing(const char *path) {
    return plan.lacks & NO_PROC && strncmp(path, "/proc/", strlen("/proc/")) == 0 && fails_with(ENOENT);
}

WRAP(int, open, const char *path, int flags, ...) {
    const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = is_nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (breaks("open", IO_ERROR) || is_missing(path)) return -1;
    if (is_nameless && plan.lacks & NO_NAMELESS_FILES && fails_with(EOPNOTSUPP)) return -1;
    const int file = real_open(path, flags, mode);
    descriptors += file >= 0;
    return file;
}

WRAP(int, pipe, int ends[2]) {
    if (breaks("open", IO_ERROR) || real_pipe(ends) != 0) return -1;
    descriptors += 2;
    return 0;
}

WRAP(int, close, int file) {
    reach("close");
    descriptors--;
    return real_close(file);
}

WRAP(FILE *, fopen, const char *path, const char *mode) {
    FILE *file = breaks("open", IO_ERROR) || is_missing(path) ? NULL : real_fopen(path, mode);
    descriptors += file != NULL;
    return file;
}

WRAP(int, fclose, FILE *file) {
    descriptors--;
    return real_fclose(file);
}

WRAP(ssize_t, read, int file, void *data, size_t size) {
    return transfer_breaks("read", &size) ? -1 : real_read(file, data, size);
}

WRAP(ssize_t, pread, int file, void *data, size_t size, off_t at) {
    return transfer_breaks("read", &size) ? -1 : real_pread(file, data, size, at);
}

WRAP(ssize_t, write, int file, const void *data, size_t size) {
    return transfer_breaks("write", &size) ? -1 : real_write(file, data, size);
}

WRAP(ssize_t, pwrite, int file, const void *data, size_t size, off_t at) {
    return transfer_breaks("write", &size) ? -1 : real_pwrite(file, data, size, at);
}

WRAP(int, ftruncate, int file, off_t size) { return breaks("write", IO_ERROR) ? -1 : real_ftruncate(file, size); }

WRAP(int, fstat, int file, struct stat *about) { return breaks("stat", QUERY_ERROR) ? -1 : real_fstat(file, about); }

/* Only the order matters here, so thousands of runs need not wait for the disk. */
WRAP(int, fsync, int file) {
    struct stat about;
    if (real_fstat(file, &about) != 0) return -1;
    return breaks(S_ISDIR(about.st_mode) ? "fsync-folder" : "fsync", IO_ERROR) ? -1 : 0;
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return breaks("link", IO_ERROR) || is_missing(from) ? -1 : real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(int, rename, const char *from, const char *to) {
    if (strikes(PAUSED)) raise(SIGSTOP);
    return breaks("rename", IO_ERROR) ? -1 : real_rename(from, to);
}

WRAP(int, unlink, const char *path) {
    reach("unlink");
    return real_unlink(path);
}

WRAP(int, stat, const char *path, struct stat *about) {
    return breaks("stat", QUERY_ERROR) || is_missing(path) ? -1 : real_stat(path, about);
}

WRAP(ssize_t, readlink, const char *path, char *text, size_t size) {
    return breaks("readlink", QUERY_ERROR) ? -1 : real_readlink(path, text, size);
}

WRAP(int, access, const char *path, int mode) {
    return breaks("access", QUERY_ERROR) || is_missing(path) ? -1 : real_access(path, mode);
}

WRAP(int, flock, int file, int operation) {
    if (breaks("flock", QUERY_ERROR) || (plan.lacks & NO_LOCKS && fails_with(ENOLCK))) return -1;
    return real_flock(file, operation);
}
