#ifndef TESTS_INLINE_VIEW_ELSEWHERE_H
#define TESTS_INLINE_VIEW_ELSEWHERE_H

#include <keyless_inline.h>

keyless_status view_elsewhere(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                              keyless_error *error);

#endif
