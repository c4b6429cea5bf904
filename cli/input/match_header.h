/* What a table says about an input's header. */
#ifndef KEYLESS_CLI_MATCH_HEADER_H
#define KEYLESS_CLI_MATCH_HEADER_H

#include "input/layout.h"

/* Chooses the columns that no option has chosen by the names that the table records, or refuses to guess them. */
bool match_header(const row_walk *header, layout *found, problem *why);

/* Refuses a first row that would be read as a record, although it has one of the table's column names. */
bool check_has_no_names(const row_walk *first, const layout *found, problem *why);

#endif
