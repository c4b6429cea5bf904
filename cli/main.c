#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "support/bytes.h"
#include "support/interrupt.h"
#include "support/output.h"

static const command *const COMMANDS[] = {&COMMAND_BUILD, &COMMAND_GET,    &COMMAND_SELECT,        &COMMAND_SET,
                                          &COMMAND_INFO,  &COMMAND_VERIFY, &COMMAND_IMPORT_BBHASH, NULL};

static void print_overview(FILE *out) {
    (void)fputs("keyless: maps, filters and minimal perfect hashes that do not store their keys\n\nUsage:\n", out);
    for (const command *const *each = COMMANDS; *each; each++)
        (void)fprintf(out, "  keyless %s %s\n      %s\n", (*each)->name, (*each)->usage, (*each)->summary);
    (void)fputs("  keyless COMMAND --help\n  keyless --version\n\n"
                "Exit status: 0 success; 1 a key given as an argument is absent, or verify found\n"
                "a fault; 2 any other error.\n",
                out);
}

static int print_help(const command *chosen) {
    if (!chosen) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    printf("Usage: keyless %s %s [OPTION...]\n\n%s\n\n%s\nOptions:\n", chosen->name, chosen->usage, chosen->summary,
           chosen->details);
    print_options(chosen->bit);
    return EXIT_SUCCESS;
}

static const command *find_command(const char *name) {
    const command *const *each = COMMANDS;
    while (*each && strcmp((*each)->name, name) != 0) each++;
    return *each;
}

static int run_command(const command *chosen, int argc, char **argv, problem *why) {
    arguments given;
    int status = EXIT_ERROR;
    if (parse_arguments(&given, chosen->bit, argc, argv, why)) {
        if (given.help)
            status = print_help(chosen);
        else if (given.operands.count >= chosen->fewest_operands)
            status = chosen->run(&given, why);
        else
            problem_set(why, "too few arguments; usage: keyless %s %s", chosen->name, chosen->usage);
    }
    arguments_free(&given);
    return status;
}

static int run(int argc, char **argv, problem *why) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_ERROR;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return print_help(argc > 2 ? find_command(argv[2]) : NULL);
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        printf("keyless %s\n", keyless_version());
        return EXIT_SUCCESS;
    }
    const command *chosen = find_command(word);
    if (chosen) return run_command(chosen, argc - 1, argv + 1, why);
    problem_set(why, "there is no command %s; see `keyless --help`", quote(bytes_of(word)).text);
    return EXIT_ERROR;
}

int main(int argc, char **argv) {
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a write error like any other */
    reserve_standard_descriptors();
    problem why = {0};
    int status = run(argc, argv, &why);
    end_if_interrupted();
    if (status != EXIT_ERROR && !flush_output(&why)) status = EXIT_ERROR;
    if (why.message[0]) complain("%s", why.message);
    return status;
}
