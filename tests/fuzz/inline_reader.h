#ifndef TESTS_FUZZ_INLINE_READER_H
#define TESTS_FUZZ_INLINE_READER_H

#include <keyless.h>

/* Requires the inline reader to answer as the library's view of these bytes does, or to refuse them if that is NULL. */
void compare_with_inline_reader(const void *bytes, size_t size, const keyless_table *from_library);

#endif
