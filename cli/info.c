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

/* Anyone may have made the table, so its text is printed only as a JSON string. */
static void print_quoted(const char *text) {
    buffer quoted = {0};
    append_json_string(&quoted, bytes_of(text));
    printf("%.*s", (int)quoted.size, quoted.data);
    buffer_free(&quoted);
}

/* NULL is a field that does not apply to this table. */
static void print_field(listing *list, const char *name, const char *value, bool is_word) {
    if (list->json) printf("%s\"%s\": ", list->has_fields ? ", " : "{", name);
    if (list->json && value && is_word)
        print_quoted(value);
    else if (list->json)
        printf("%s", value ? value : "null");
    else if (value)
        printf("%-16s%s\n", name, value);
    list->has_fields = true;
}

static void print_count(listing *list, const char *name, uint64_t count) {
    print_field(list, name, phrase_of("%" PRIu64, count).text, false);
}

static void print_column_as_json(const keyless_column *type, bool is_value) {
    printf("{\"name\": ");
    print_quoted(type->name);
    printf(", \"type\": ");
    print_quoted(keyless_column_type(type).text);
    if (is_value) printf(", \"has_nulls\": %s, \"bits\": %u", type->has_nulls ? "true" : "false", type->bits);
    printf("}");
}

static void print_column_as_line(const keyless_column *type, bool is_value) {
    printf("%-16s", is_value ? "value_column" : "key_column");
    print_quoted(type->name);
    printf(" %s", keyless_column_type(type).text);
    if (is_value) printf(", %u bit%s%s", type->bits, plural(type->bits), type->has_nulls ? ", has nulls" : "");
    printf("\n");
}

/* A line for a lone column with no name would only repeat its type. */
static void print_columns(const keyless_table *table, bool of_values, bool json) {
    const keyless_info *info = keyless_describe(table);
    const unsigned count = of_values ? info->value_columns : info->key_columns;
    if (json) printf(", \"%s_columns\": [", of_values ? "value" : "key");
    for (unsigned i = 0; i < count; i++) {
        const keyless_column type = of_values ? keyless_value_column(table, i) : keyless_key_column(table, i);
        if (json && i > 0) printf(", ");
        if (json)
            print_column_as_json(&type, of_values);
        else if (count > 1 || *type.name || type.has_nulls)
            print_column_as_line(&type, of_values);
    }
    if (json) printf("]");
}

static void print_metadata(const keyless_table *table, bool json) {
    if (json) printf(", \"metadata\": {");
    for (unsigned i = 0; i < keyless_describe(table)->metadata; i++) {
        const keyless_pair pair = keyless_metadata(table, i);
        if (!json) printf("%-16s", "metadata");
        if (json && i > 0) printf(", ");
        print_quoted(pair.name);
        printf(": ");
        print_quoted(pair.text);
        if (!json) printf("\n");
    }
    if (json) printf("}");
}

/* For a lone column of plain numbers this is `uint`, `int` or `float`, whatever their dtype, which has its own field.
 */
static phrase name_stored_values(const keyless_table *table) {
    const keyless_info *info = keyless_describe(table);
    const bool is_time = info->value_dtype >= KEYLESS_DTYPE_DATE && info->value_dtype <= KEYLESS_DTYPE_DURATION;
    if (is_time || info->value_type == KEYLESS_VALUE_ROW) return name_value_type(table);
    return phrase_of("%s", keyless_value_type_name(info->value_type));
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
    print_field(&list, "value_type", info->value_type ? name_stored_values(table).text : NULL, true);
    print_field(&list, "value_dtype", info->value_dtype ? keyless_dtype_name(info->value_dtype) : NULL, true);
    print_count(&list, "value_bits", info->value_bits);
    print_count(&list, "strings", info->strings);
    print_field(&list, "fp_rate", rate.text, false);
    print_count(&list, "check_bits", info->check_bits);
    print_field(&list, "exclusions", info->has_exclusions ? "true" : "false", false);
    print_field(&list, "mutable", info->is_mutable ? "true" : "false", false);
    print_count(&list, "bytes", keyless_size_bytes(table));
    print_field(&list, "bits_per_key", info->keys ? bits.text : NULL, false);
    print_count(&list, "changes", info->changes);
    print_count(&list, "change_bytes", info->change_bytes);
    print_count(&list, "seed", info->seed);
    print_count(&list, "format_version", info->format_version);
    print_columns(table, false, json);
    print_columns(table, true, json);
    print_metadata(table, json);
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
    .summary = "Describe a table: its kind, columns, key count, size and metadata.",
    .details = "  keyless info words.kl\n"
               "  keyless info words.kl --json\n",
    .fewest_operands = 1,
    .run = run_info,
};
