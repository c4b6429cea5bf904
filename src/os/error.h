// Filling in the caller's keyless_error, which may be NULL. Each call returns the status that it reports.
#ifndef KL_OS_ERROR_H
#define KL_OS_ERROR_H

#include "keyless.h"

#include <stdarg.h>

#define KL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

keyless_status kl_error(keyless_error *error, keyless_status status, const char *format, ...) KL_PRINTF(3);

// A failed system call: the message ends with the reason that errno gives.
keyless_status kl_system_error(keyless_error *error, const char *format, ...) KL_PRINTF(2);

keyless_status kl_format_error(keyless_error *error, keyless_status status, int system_error, const char *format,
                               va_list arguments) __attribute__((format(printf, 4, 0)));

static inline keyless_status kl_out_of_memory(keyless_error *error) {
    kl_error(error, KEYLESS_ERROR_MEMORY, "out of memory");
    return KEYLESS_ERROR_MEMORY;
}

#endif
