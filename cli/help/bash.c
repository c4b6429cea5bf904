/* Completion for bash. It does not need the bash-completion package. */
#include "help/help.h"

/* Bash makes a word of the "=" in --option=value. */
static const char START[] = "# Completion for keyless, from `keyless --generate bash`.\n"
                            "\n"
                            "_keyless_offer() {\n"
                            "    mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$word\")\n"
                            "    [[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace\n"
                            "}\n"
                            "\n"
                            "_keyless() {\n"
                            "    local word=$2 before=$3 options= first=\n"
                            "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                            "    COMPREPLY=()\n"
                            "    case $before in\n";

static const char END[] =
    "    esac\n"
    "    if [[ $word == -* ]]; then\n"
    "        _keyless_offer \"$options\"\n"
    "    elif [[ $first && \" ${COMP_WORDS[*]:1:COMP_CWORD - 1} \" != *\" \"@(${first// /|})\" \"* ]]; then\n"
    "        _keyless_offer \"$first\"\n"
    "    else\n"
    "        compopt -o default\n"
    "    fi\n"
    "}\n"
    "\n"
    "complete -F _keyless keyless\n";

static void print_offer(const char *choices) { printf("_keyless_offer '%s'; ", words_of(choices).text); }

static void print_value_case(const option_description *option) {
    printf("    --%s", option->name);
    if (option->letter) printf(" | -%c", option->letter);
    printf(") ");
    switch (completion_of(option)) {
    case CHOICE_VALUE: print_offer(option->help.choices); break;
    case FILE_VALUE: printf("compopt -o default; "); break;
    case FOLDER_VALUE: printf("compopt -o dirnames; "); break;
    case OTHER_VALUE: break;
    }
    puts("return ;;");
}

static void print_command_case(const command *chosen) {
    printf("    *:%s) first='%s' options='", chosen->name, words_of(first_operand_choices(chosen).text).text);
    option_description option;
    for (size_t i = 0; describe_option(i, &option); i++)
        if (option.commands & chosen->bit) printf(" --%s", option.name);
    puts("' ;;");
}

void print_bash_completion(void) {
    printf("%s", START);
    option_description option;
    for (size_t i = 0; describe_option(i, &option); i++)
        if (*option.argument) print_value_case(&option);
    for (const program_option *each = PROGRAM_OPTIONS; each->name; each++) {
        printf("    --%s) ", each->name);
        print_offer(each->choices);
        puts("return ;;");
    }
    printf("    esac\n    case $COMP_CWORD:${COMP_WORDS[1]} in\n    1:*) first='");
    for (const command *const *each = COMMANDS; *each; each++) printf(each == COMMANDS ? "%s" : " %s", (*each)->name);
    printf("' options='");
    for (const program_option *each = PROGRAM_OPTIONS; each->name; each++) printf(" --%s", each->name);
    puts("' ;;");
    for (const command *const *each = COMMANDS; *each; each++) print_command_case(*each);
    printf("%s", END);
}
