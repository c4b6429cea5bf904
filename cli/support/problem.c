#include "support/problem.h"

#include <stdarg.h>
#include <stdio.h>

void problem_set(problem *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(why->message, sizeof why->message, format, arguments);
    va_end(arguments);
}

bool fail_in_library(problem *why) { return fail(why, "%s", why->library.message); }

void complain(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "keyless: %s\n", message);
}
