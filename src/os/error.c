#include "os/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

keyless_status kl_format_error(keyless_error *error, keyless_status status, int system_error, const char *format,
                               va_list arguments) {
    if (!error) return status;
    *error = (keyless_error){
        .status = status, .system_error = system_error, .places = {KEYLESS_UNKNOWN_PLACE, KEYLESS_UNKNOWN_PLACE}};
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    if (system_error) {
        const size_t used = strlen(error->message);
        (void)snprintf(error->message + used, sizeof error->message - used, ": %s", strerror(system_error));
    }
    return status;
}

keyless_status kl_error(keyless_error *error, keyless_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kl_format_error(error, status, 0, format, arguments);
    va_end(arguments);
    return status;
}

keyless_status kl_system_error(keyless_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kl_format_error(error, KEYLESS_ERROR_IO, errno, format, arguments);
    va_end(arguments);
    return KEYLESS_ERROR_IO;
}
