/* --help, and what the other descriptions share. */
#include "help/help.h"

#include <ctype.h>

#include "support/bytes.h"

#define GENERATED "man|bash|zsh"

const program_option PROGRAM_OPTIONS[] = {
    {"help", "", "List the commands; after a command, describe it."},
    {"version", "", "Print the version."},
    {"generate", GENERATED, "Print the man page, or a shell's completion script."},
    {NULL, NULL, NULL},
};

void print_overview(FILE *out) {
    (void)fputs("keyless: " PURPOSE "\n\nUsage:\n", out);
    for (const command *const *each = COMMANDS; *each; each++)
        (void)fprintf(out, "  keyless %s %s\n      %s\n", (*each)->name, (*each)->usage, (*each)->summary);
    for (const program_option *option = PROGRAM_OPTIONS; option->name; option++)
        (void)fprintf(out, "  keyless --%s%s%s\n      %s\n", option->name, *option->choices ? " " : "", option->choices,
                      option->help);
    (void)fputs("\nExit status: " EXIT_STATUSES, out);
}

void print_command_help(const command *chosen) {
    printf("Usage: keyless %s %s [OPTION...]\n\n%s\n\n%s\nOptions:\n", chosen->name, chosen->usage, chosen->summary,
           chosen->details);
    option_description option;
    for (size_t i = 0; describe_option(i, &option); i++) {
        if (!(option.commands & chosen->bit)) continue;
        char usage[64];
        (void)snprintf(usage, sizeof usage, "--%s %s", option.name, option.argument);
        if (option.letter)
            printf("  -%c, ", option.letter);
        else
            printf("      ");
        printf("%-21s%s%s\n", usage, option.help.text, option.help.choices);
    }
}

bool generate(const char *name, problem *why) {
    if (strcmp(name, "man") == 0)
        print_manual();
    else if (strcmp(name, "bash") == 0)
        print_bash_completion();
    else if (strcmp(name, "zsh") == 0)
        print_zsh_completion();
    else
        return fail(why, "--generate takes " GENERATED ", not %s", keyless_quote(bytes_of(name)).text);
    return true;
}

completion completion_of(const option_description *option) {
    if (*option->help.choices) return CHOICE_VALUE;
    if (strcmp(option->argument, "FILE") == 0 || strcmp(option->argument, "TABLE") == 0) return FILE_VALUE;
    return strcmp(option->argument, "DIR") == 0 ? FOLDER_VALUE : OTHER_VALUE;
}

choice_list first_operand_choices(const command *chosen) {
    choice_list list = {""};
    const size_t size = strcspn(chosen->usage, " ");
    if (memchr(chosen->usage, '|', size)) (void)snprintf(list.text, sizeof list.text, "%.*s", (int)size, chosen->usage);
    return list;
}

choice_list words_of(const char *choices) {
    choice_list words = {""};
    for (size_t size = 0; *choices && size + 1 < sizeof words.text; choices++)
        if (!isupper((unsigned char)*choices)) words.text[size++] = *choices == '|' ? ' ' : *choices;
    return words;
}
