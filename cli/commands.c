/* The list of commands, and finding and running one. */
#include "commands.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "help/help.h"
#include "support/bytes.h"

const command *const COMMANDS[] = {
    &COMMAND_BUILD,  &COMMAND_GET,  &COMMAND_SELECT, &COMMAND_JOIN,          &COMMAND_SET,
    &COMMAND_UPDATE, &COMMAND_INFO, &COMMAND_VERIFY, &COMMAND_IMPORT_BBHASH, NULL};

enum { MOST_SLIPS = 2, LETTERS_PER_SLIP = 3, SHORTEST_PREFIX = 3 };

/* Whether `typed` is `name` but for letter case and so many letters added, dropped, changed or swapped. */
static bool is_within(const char *typed, const char *name, size_t slips) {
    while (*name && tolower((unsigned char)*typed) == *name) typed++, name++;
    if (!*typed || !*name) return strlen(typed) + strlen(name) <= slips;
    if (slips == 0) return false;
    const bool is_swapped = typed[0] == name[1] && typed[1] == name[0];
    return is_within(typed + 1, name, slips - 1) || is_within(typed, name + 1, slips - 1) ||
           is_within(typed + 1, name + 1, slips - 1) || (is_swapped && is_within(typed + 2, name + 2, slips - 1));
}

/* Returns the first command that starts with `typed`, or else the nearest; NULL if none is near. */
static const command *guess_command(const char *typed) {
    const size_t size = strlen(typed);
    for (const command *const *each = COMMANDS; *each && size >= SHORTEST_PREFIX; each++)
        if (strncasecmp(typed, (*each)->name, size) == 0) return *each;
    for (size_t slips = 1; slips <= MOST_SLIPS; slips++)
        for (const command *const *each = COMMANDS; *each; each++)
            if (slips * LETTERS_PER_SLIP <= strlen((*each)->name) && is_within(typed, (*each)->name, slips))
                return *each;
    return NULL;
}

const command *find_command(const char *name, problem *why) {
    for (const command *const *each = COMMANDS; *each; each++)
        if (strcmp((*each)->name, name) == 0) return *each;
    const command *meant = guess_command(name);
    const keyless_quoted typed = keyless_quote(bytes_of(name));
    if (meant)
        problem_set(why, "there is no command %s; did you mean `keyless %s`?", typed.text, meant->name);
    else
        problem_set(why, "there is no command %s; see `keyless --help`", typed.text);
    return NULL;
}

static int run_parsed(const command *chosen, const arguments *given, problem *why) {
    if (given->help) {
        print_command_help(chosen);
        return EXIT_SUCCESS;
    }
    if (given->operands.count >= chosen->fewest_operands) return chosen->run(given, why);
    return fail_command(why, "too few arguments; usage: keyless %s %s", chosen->name, chosen->usage);
}

int run_command(const command *chosen, int argc, char **argv, problem *why) {
    arguments given;
    const bool is_parsed = parse_arguments(&given, chosen->bit, argc, argv, why);
    const int status = is_parsed ? run_parsed(chosen, &given, why) : EXIT_ERROR;
    arguments_free(&given);
    return status;
}
