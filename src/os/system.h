// The calls that differ between operating systems. CMake compiles one of two implementations: system_linux.c, or
// system_posix.c for any other system. A call that fails leaves the reason in errno.
#ifndef KL_OS_SYSTEM_H
#define KL_OS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// Opens a new file that has no name, so that a killed process cannot leave it behind. Returns -1 on failure, with
// EOPNOTSUPP if the system or the folder's file system has no such files.
int kl_open_unnamed(const char *folder, mode_t mode);

// Whether kl_link_unnamed can work in this process.
bool kl_can_link_unnamed(void);

// Gives an unnamed file a name. It fails with EEXIST if the name is taken.
bool kl_link_unnamed(int file, const char *name);

// Returns once a file or folder would survive a loss of power. The wait cannot be interrupted.
bool kl_sync(int file);

// Writes a range to disk ahead of kl_sync, and starts on the next range of that size, where the system can do so. A
// caller that flushes a large file range by range can stop between two ranges.
bool kl_flush_range(int file, uint64_t offset, uint64_t size);

// Asks for huge pages, where the system gives them on request.
void kl_advise_huge_pages(void *block, size_t size);

// The number of CPUs that this process may keep busy. It is at least 1.
unsigned kl_usable_cpus(void);

// The most memory that this process's container may use, or UINT64_MAX if there is no such limit.
uint64_t kl_container_memory(void);

#endif
