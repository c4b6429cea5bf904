/* The types of the key's columns and of the values: as the user states them, and as a command settles them. */
#ifndef KEYLESS_CLI_TYPES_H
#define KEYLESS_CLI_TYPES_H

#include "input/columns.h"
#include "support/bytes.h"

/* These read --key-type and --value-type into the options, in place of any earlier list. */
bool parse_key_types(input_options *options, const char *list, problem *why);
bool parse_value_types(input_options *options, const char *list, problem *why);

/* Gives `options` the table's key type and, if they are for a map, its value type. The user may only repeat them. */
bool adopt_table_types(input_options *options, const keyless_table *table, problem *why);

/* These replace a stated list, which they do not free, by one with a type for each column. Value types that are to be
 * inferred stay 0. */
bool settle_key_types(input_options *options, size_t key_columns, problem *why);
bool settle_value_types(input_options *options, size_t value_columns, problem *why);

/* Sets a lone value column's type. */
void use_value_type(input_options *options, keyless_value_type type);

/* Whether the value type says all that the list of types does. */
bool has_simple_values(const input_options *options);

/* Whether the values can be integers that come from no field, as row numbers do. */
bool has_integer_values(const input_options *options);

/* Frees the columns and their strings. */
void column_list_free(column_list *list);

/* These give a name such as "text", "hex:40", "kmer:31" or "text,date". A long list is cut short. */
phrase name_key_type(const keyless_table *table);
phrase name_value_type(const keyless_table *table);
phrase name_types(column_list list);
phrase name_stated_values(const input_options *options);

/* Whether each column has a name, and if so those names with commas between them. */
bool are_all_named(column_list list);
keyless_quoted quote_names(column_list list);

/* Gives an example of a --key for a compound key: its recorded names, or else numbers. */
phrase suggest_key_columns(column_list key);

#endif
