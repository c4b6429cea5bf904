/* Format `tsv`: each line is fields with one delimiter byte between them. Nothing is quoted or escaped. */
#include "input/rows.h"

const format FORMAT_TSV = {
    .name = "tsv",
    .extension = ".tsv",
    .is_text = true,
    .has_columns = true,
    .cut = cut_lines,
    .split = split_rows,
};
