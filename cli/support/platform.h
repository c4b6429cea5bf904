/* What the program needs beyond POSIX. Each call uses the system's extension where there is one, and is correct
 * without it. Defining KEYLESS_POSIX turns the extensions off, to test the plain path on Linux. */
#ifndef KEYLESS_CLI_PLATFORM_H
#define KEYLESS_CLI_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* The stack of a thread. The usual 8 MiB would use up `ulimit -v`, and musl's 128 KiB is too little. */
enum { STACK_BYTES = 1 << 20 };

/* Returns the last occurrence of the byte, or NULL. */
const char *find_last_byte(const void *data, char byte, size_t size);

struct timespec modification_time(const struct stat *status);

void advise_sequential_reading(int descriptor);

/* Starts to put a file's new bytes on the disk, so that a later fsync has less to wait for. */
void start_writeback(int descriptor);

/* Keeps malloc and the threads' stacks from holding much more memory than is in use. */
void limit_runtime_memory(void);

/* Creates a file that has no name. It fails with EOPNOTSUPP if the system or the folder cannot have one. */
int open_nameless(const char *folder, mode_t mode);
bool link_nameless(int descriptor, const char *path);

/* Sets the element of each CPU to 1 if this process may run on it, and to 0 if not. */
enum { MOST_CPUS = 8192 };
void find_allowed_cpus(unsigned allowed[MOST_CPUS]);

#endif
