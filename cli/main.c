#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "help/help.h"
#include "support/interrupt.h"
#include "support/output.h"

/* `name` may be NULL. */
static int print_help(const char *name, problem *why) {
    if (!name) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    const command *chosen = find_command(name, why);
    if (chosen) print_command_help(chosen);
    return chosen ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run(int argc, char **argv, problem *why) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_ERROR;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return print_help(argv[2], why);
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        printf("keyless %s\n", keyless_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--generate") == 0) return generate(argc > 2 ? argv[2] : "", why) ? EXIT_SUCCESS : EXIT_ERROR;
    const command *chosen = find_command(word, why);
    return chosen ? run_command(chosen, argc - 1, argv + 1, why) : EXIT_ERROR;
}

int main(int argc, char **argv) {
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a write error like any other */
    (void)signal(SIGPIPE, SIG_DFL); /* a closed pipe ends the program quietly, even if its parent ignores them */
    reserve_standard_descriptors();
    problem why = {0};
    int status = run(argc, argv, &why);
    end_if_interrupted();
    if (status != EXIT_ERROR && !flush_output(&why)) status = EXIT_ERROR;
    if (why.message[0]) complain("%s", why.message);
    return status;
}
