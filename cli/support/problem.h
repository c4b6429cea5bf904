/* Errors on their way to the user, and exit statuses. */
#ifndef KEYLESS_CLI_PROBLEM_H
#define KEYLESS_CLI_PROBLEM_H

#include <keyless.h>

enum {
    EXIT_NEGATIVE = 1, /* a key is absent, or a table is faulty */
    EXIT_ERROR = 2,
    MESSAGE_SIZE = 8192, /* room for two long paths and the advice that follows them */
};

typedef struct problem {
    char message[MESSAGE_SIZE];
    keyless_error library; /* its status is KEYLESS_OK unless a call to the library failed */
} problem;

__attribute__((format(printf, 2, 3))) void problem_set(problem *why, const char *format, ...);

/* These set the message, and give false or an exit status. They are macros, so that analysers see the result. */
#define fail(...) (problem_set(__VA_ARGS__), false)
#define fail_command(...) (problem_set(__VA_ARGS__), EXIT_ERROR)

/* Takes the message of why->library, and returns false. */
bool fail_in_library(problem *why);

/* Prints one line on standard error, after the program's name. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

#endif
