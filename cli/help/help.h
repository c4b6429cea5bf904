/* Descriptions of the program, all made from its tables of commands and options. */
#ifndef KEYLESS_CLI_HELP_H
#define KEYLESS_CLI_HELP_H

#include <stdio.h>

#include "commands.h"
#include "options.h"

#define PURPOSE "maps, filters and minimal perfect hashes that do not store their keys"
#define EXIT_STATUSES                                                                                                  \
    "0 success; 1 a key given as an argument is absent, or verify found\na fault; 2 any other error.\n"

/* The options that stand in place of a command. */
typedef struct program_option {
    const char *name, *choices, *help;
} program_option;

/* Ends with a NULL name. */
extern const program_option PROGRAM_OPTIONS[];

void print_overview(FILE *out);
void print_command_help(const command *chosen);

/* Prints what --generate names. */
bool generate(const char *name, problem *why);

void print_manual(void);
void print_bash_completion(void);
void print_zsh_completion(void);

/* ---- For completion ---- */

typedef enum completion { OTHER_VALUE, CHOICE_VALUE, FILE_VALUE, FOLDER_VALUE } completion;
completion completion_of(const option_description *option);

/* The choices that the command's first operand has, as in "a|b", or none if it is a file. */
choice_list first_operand_choices(const command *chosen);

/* Turns "a|b|c:N" into "a b c:", since the user fills in a placeholder. */
choice_list words_of(const char *choices);

#endif
