/* keyless info */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "table.h"

typedef struct listing {
    bool json;
    bool has_fields;
} listing;

/* NULL is a field that does not apply to this table. */
static void print_field(listing *list, const char *name, const char *value, bool is_word) {
    const char *mark = value && is_word ? "\"" : "";
    if (list->json)
        printf("%s\"%s\": %s%s%s", list->has_fields ? ", " : "{", name, mark, value ? value : "null", mark);
    else if (value)
        printf("%-16s%s\n", name, value);
    list->has_fields = true;
}

static void print_count(listing *list, const char *name, uint64_t count) {
    print_field(list, name, phrase_of("%" PRIu64, count).text, false);
}

static void print_info(const keyless_table *table, bool json) {
    const keyless_info *info = keyless_describe(table);
    listing list = {.json = json};
    const phrase rate = json ? phrase_of("%.17g", info->fp_rate) : name_fp_rate(table);
    const phrase bits = phrase_of("%.*f", json ? 6 : 3, bits_per_key(table));

    print_field(&list, "kind", keyless_kind_name(info->kind), true);
    print_field(&list, "method", keyless_method_name(info->method), true);
    print_count(&list, "keys", info->keys);
    print_field(&list, "key_type", name_key_type(table).text, true);
    print_field(&list, "value_type", info->value_type ? keyless_value_type_name(info->value_type) : NULL, true);
    print_field(&list, "value_dtype", info->value_dtype ? keyless_dtype_name(info->value_dtype) : NULL, true);
    print_count(&list, "value_bits", info->value_bits);
    print_count(&list, "strings", info->strings);
    print_field(&list, "fp_rate", rate.text, false);
    print_count(&list, "check_bits", info->check_bits);
    print_field(&list, "exclusions", info->has_exclusions ? "true" : "false", false);
    print_field(&list, "mutable", info->is_mutable ? "true" : "false", false);
    print_count(&list, "bytes", keyless_size_bytes(table));
    print_field(&list, "bits_per_key", info->keys ? bits.text : NULL, false);
    print_count(&list, "seed", info->seed);
    print_count(&list, "format_version", info->format_version);
    if (json) printf("}\n");
}

static int run_info(const arguments *given, problem *why) {
    if (given->operands.count > 1) return fail_command(why, "info takes one table; run it once for each");
    keyless_table *table;
    if (!open_table(given->operands.words[0], !given->no_verify, &table, why)) return EXIT_ERROR;
    print_info(table, given->json);
    keyless_free(table);
    return EXIT_SUCCESS;
}

const command COMMAND_INFO = {
    .name = "info",
    .bit = FOR_INFO,
    .usage = "TABLE",
    .summary = "Describe a table: its kind, types, key count and size.",
    .details = "  keyless info words.kl\n"
               "  keyless info words.kl --json\n",
    .fewest_operands = 1,
    .run = run_info,
};
