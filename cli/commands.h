#ifndef KEYLESS_CLI_COMMANDS_H
#define KEYLESS_CLI_COMMANDS_H

#include "arguments.h"

typedef struct command {
    const char *name;
    command_bit bit;
    const char *usage; /* what follows the name */
    const char *summary;
    const char *details; /* for --help, with examples */
    size_t fewest_operands;
    /* Returns the exit status. A message left in `why` is printed. */
    int (*run)(const arguments *given, problem *why);
} command;

extern const command COMMAND_BUILD, COMMAND_GET, COMMAND_SELECT, COMMAND_JOIN, COMMAND_SET, COMMAND_UPDATE,
    COMMAND_INFO, COMMAND_VERIFY, COMMAND_IMPORT_BBHASH;

/* Ends with NULL. */
extern const command *const COMMANDS[];

/* Fails with NULL, and suggests a command whose name is near. */
const command *find_command(const char *name, problem *why);

/* argv[0] is the command's name. Returns the exit status. */
int run_command(const command *chosen, int argc, char **argv, problem *why);

#endif
