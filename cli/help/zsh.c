/* Completion for zsh, as the file _keyless in its fpath. */
#include "help/help.h"

#include <string.h>

static const char START[] = "#compdef keyless\n"
                            "# Completion for keyless, from `keyless --generate zsh`.\n"
                            "\n"
                            "_keyless_offer() {\n"
                            "    local -a offered=(${=argv[-1]})\n"
                            "    compadd -S '' -- ${(M)offered:#*:}\n"
                            "    compadd -- ${offered:#*:}\n"
                            "}\n"
                            "\n"
                            "case $CURRENT:$words[2] in\n";

/* For a part of a specification, between single quotes. */
static void print_escaped(const char *text) {
    for (; *text; text++) {
        if (*text == '\'') printf("'\\'");
        if (strchr("[]:\\", *text)) putchar('\\');
        putchar(*text);
    }
}

static void print_offer(const char *choices) {
    printf("{_keyless_offer \"");
    print_escaped(words_of(choices).text);
    printf("\"}");
}

static void print_option(const option_description *option) {
    printf(" \\\n        '*'");
    const char *equals = *option->argument ? "=" : "";
    if (option->letter)
        printf("{-%c,--%s%s}'[", option->letter, option->name, equals);
    else
        printf("'--%s%s[", option->name, equals);
    print_escaped(option->help.text);
    print_escaped(option->help.choices);
    putchar(']');
    if (*option->argument) printf(":%s:", option->argument);
    switch (completion_of(option)) {
    case CHOICE_VALUE: print_offer(option->help.choices); break;
    case FILE_VALUE: printf("_files"); break;
    case FOLDER_VALUE: printf("_files -/"); break;
    case OTHER_VALUE: break;
    }
    putchar('\'');
}

static void print_command_case(const command *chosen) {
    printf("*:%s)\n    shift words\n    ((CURRENT--))\n    _arguments -S", chosen->name);
    const choice_list first = first_operand_choices(chosen);
    if (*first.text) {
        printf(" '1: :");
        print_offer(first.text);
        putchar('\'');
    }
    printf(" '*:file:_files'");
    option_description option;
    for (size_t i = 0; describe_option(i, &option); i++)
        if (option.commands & chosen->bit) print_option(&option);
    puts("\n    ;;");
}

static void print_entry(const char *prefix, const char *name, const char *help) {
    printf("        '%s%s:", prefix, name);
    print_escaped(help);
    puts("'");
}

void print_zsh_completion(void) {
    printf("%s2:*)\n    local -a starts=(\n", START);
    for (const command *const *each = COMMANDS; *each; each++) print_entry("", (*each)->name, (*each)->summary);
    for (const program_option *each = PROGRAM_OPTIONS; each->name; each++) print_entry("--", each->name, each->help);
    puts("    )\n    _describe command starts\n    ;;");
    for (const program_option *each = PROGRAM_OPTIONS; each->name; each++) {
        if (!*each->choices) continue;
        printf("3:--%s) ", each->name);
        print_offer(each->choices);
        puts(" ;;");
    }
    for (const command *const *each = COMMANDS; *each; each++) print_command_case(*each);
    puts("esac");
}
