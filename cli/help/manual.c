/* The man page, in roff. */
#include "help/help.h"

#include "support/bytes.h"

/* Escapes what roff would obey, or set as a character that cannot be pasted into a shell. */
static void print_escaped(keyless_bytes text) {
    static const char *const ESCAPES[UCHAR_MAX + 1] = {['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
                                                       ['"'] = "\\(dq", ['`'] = "\\(ga", ['^'] = "\\(ha",
                                                       ['~'] = "\\(ti", ['.'] = "\\&."};
    for (const unsigned char *at = text.data, *end = at + text.size; at < end; at++) {
        if (ESCAPES[*at])
            printf("%s", ESCAPES[*at]);
        else
            putchar(*at);
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    printf("%s", before);
    print_escaped(bytes_of(text));
    printf("%s", after);
}

/* A blank line starts a paragraph, and an indented one is an example. */
static void print_details(const char *text) {
    bool in_example = false;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const bool is_example = *text == ' ';
        if (is_example != in_example) puts(is_example ? ".EX" : ".EE");
        in_example = is_example;
        print_escaped(bytes_between(text, end));
        puts(text == end ? ".PP" : "");
    }
    if (in_example) puts(".EE");
}

static void print_option(const option_description *option) {
    puts(".TP");
    if (option->letter) printf("\\fB\\-%c\\fR, ", option->letter);
    print_between("\\fB\\-\\-", option->name, "\\fR");
    print_between(" \\fI", option->argument, "\\fR\n");
    print_between("", option->help.text, "");
    print_between("", option->help.choices, "\n.br\n");
    const char *before = "(for ";
    for (const command *const *each = COMMANDS; *each; each++) {
        if (!(option->commands & (*each)->bit)) continue;
        print_between(before, (*each)->name, "");
        before = ", ";
    }
    puts(")");
}

void print_manual(void) {
    printf(".TH KEYLESS 1 \"\" \"keyless %s\" \"User Commands\"\n.nh\n.ad l\n", keyless_version());
    puts(".SH NAME\nkeyless \\- " PURPOSE "\n.SH SYNOPSIS");
    for (const command *const *each = COMMANDS; *each; each++) {
        print_between("\\fBkeyless ", (*each)->name, "\\fR ");
        print_between("", (*each)->usage, " [OPTION...]\n.br\n");
    }
    puts(".SH COMMANDS");
    for (const command *const *each = COMMANDS; *each; each++) {
        print_between(".SS ", (*each)->name, "\n");
        print_between("", (*each)->summary, "\n.PP\n");
        print_details((*each)->details);
    }
    puts(".SH OPTIONS");
    option_description option;
    for (size_t i = 0; describe_option(i, &option); i++) print_option(&option);
    puts(".SS In place of a command");
    for (const program_option *each = PROGRAM_OPTIONS; each->name; each++) {
        print_between(".TP\n\\fB\\-\\-", each->name, "\\fR ");
        print_between("", each->choices, "\n");
        print_between("", each->help, "\n");
    }
    print_between(".SH EXIT STATUS\n", EXIT_STATUSES, "");
}
