/* Files, folders and child processes for tests. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include "keyless.h"

/* Both return 0 on success. */
int enter_new_folder(void);
int remove_current_folder(void);

size_t count_entries(const char *folder);
void write_file(const char *path, const void *data, size_t size);

/* The content and then a zero byte, which the caller frees. */
void *read_file(const char *path, size_t *size);

/* Checks that the file is this table, byte for byte. */
void assert_file_holds(const char *path, const keyless_table *table);

/* Runs `work` in a child process, where it may change limits or die, and must not use cmocka. Returns its result, or
 * minus the signal that ended it. */
int in_child(int (*work)(void *context), void *context);

#endif
