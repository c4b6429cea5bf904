#include "option_values.h"

#include <ctype.h>

#include "input/decoder.h"
#include "input/format.h"
#include "input/types.h"
#include "support/numbers.h"

static bool parse_count(const char *text, unsigned most, unsigned *count) {
    uint64_t number;
    if (parse_uint(bytes_of(text), &number) != PARSED || number < 1 || number > most) return false;
    *count = (unsigned)number;
    return true;
}

static bool parse_delimiter(const char *text, char *delimiter) {
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0) text = "\t";
    *delimiter = text[0];
    return strlen(text) == 1 && isascii(text[0]) && text[0] != '\n' && text[0] != '\r';
}

static bool add_metadata(arguments *parsed, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) return false;
    parsed->metadata[parsed->build.metadata_count++] =
        (keyless_pair){copy_string(bytes_between(text, equals)), equals + 1};
    return true;
}

/* Returns NULL, or what the option takes if `text` is not that. */
static const char *store_option(arguments *parsed, option_id id, char *text) {
    input_options *reading = &parsed->input;
    switch (id) {
    case OUTPUT_TABLE:
    case OUTPUT_TEXT: parsed->output = text; return *text ? NULL : "a file name";
    case OUTPUT_RECORDS:
        if (parsed->second_output) return "two files at most";
        *(parsed->output ? &parsed->second_output : &parsed->output) = text;
        return *text ? NULL : "a file name";
    case HISTOGRAM:
    case BUILT_WITH_HISTOGRAM: parsed->histogram = text; return *text ? NULL : "a file name";
    case TMPDIR: parsed->build.tmpdir = text; return *text ? NULL : "a folder";
    case DELIMITER: return parse_delimiter(text, &reading->delimiter) ? NULL : "one ASCII character, or \\t";
    case COMMENT:
        if (reading->comment.size) return "one prefix in all (drop other lines with grep -v)";
        reading->comment = bytes_of(text);
        return *text ? NULL : "a prefix of one character or more";
    case ENCODING:
        reading->encoding = text;
        return is_known_encoding(text) ? NULL : "a name that `iconv -l` lists, such as windows-1252 or latin1";
    case META: return add_metadata(parsed, text) ? NULL : "a name, an equals sign and a text, as in as_of=2027-01-31";
    case AS: parsed->column_names = text; return *text ? NULL : "a name of one character or more";
    case MISSING: parsed->missing = text; return strpbrk(text, "\r\n") ? "text with no line break" : NULL;
    case MIN_HITS: return parse_count(text, UINT_MAX, &parsed->min_hits) ? NULL : "a number from 1 to 2^32-1";
    case MIN_MATCH:
        return parse_count(text, KEYLESS_LONGEST_MATCH, &parsed->min_match) ? NULL : "a number of bases from k to 1000";
    case INPUT: parsed->input_paths.words[parsed->input_paths.count++] = text; break;
    case EXCLUDE:
        parsed->excluded_paths.words[parsed->excluded_paths.count++] = text;
        parsed->build.has_exclusions = true;
        return *text ? NULL : "a file name";
    case REMOVE:
        parsed->excluded_paths.words[parsed->excluded_paths.count++] = text;
        return *text ? NULL : "a file name";
    case WRITE_PATCH: parsed->patch_to_write = text; return *text ? NULL : "a file name";
    case APPLY:
        if (parsed->patch_to_apply) return "one patch in each run";
        parsed->patch_to_apply = text;
        return *text ? NULL : "a file name";
    case FIRST_ROW:
        parsed->has_first_row = true;
        const bool is_number = parse_uint(bytes_of(text), &parsed->first_row) == PARSED;
        return is_number && parsed->first_row <= INT64_MAX ? NULL : "a number from 0 to 2^63-1";
    case KEY:
        if (reading->key_columns) return "all its columns at once, as in --key 1,2";
        reading->key_columns = text;
        break;
    case REMOVE_KEY:
        if (parsed->removed_key_columns) return "all its columns at once, as in --remove-key 1,2";
        parsed->removed_key_columns = text;
        break;
    case ON_DUPLICATE_CHANGE:
        if (keyless_set_option(&parsed->build, OPTIONS[id].name, text, NULL) == KEYLESS_OK &&
            parsed->build.on_duplicate <= KEYLESS_DUPLICATE_LAST)
            break;
        return "error, first or last in an update";
    case VALUE:
    case VALUE_OF_CHANGE:
        if (reading->value_columns) return "all its columns at once, as in --value 2,3";
        reading->value_columns = text;
        break;
    case ROW_NUMBERS: reading->row_numbers = true; break;
    case HEADER: reading->header = true; break;
    case NO_HEADER: reading->no_header = true; break;
    case SKIP_INVALID: parsed->build.skip_invalid = reading->skip_invalid = true; break;
    case MUTABLE: parsed->build.is_mutable = true; break;
    case NO_SPILL: parsed->build.no_spill = true; break;
    case INVERT: parsed->invert = true; break;
    case PAIRED: parsed->paired = true; break;
    case PER_READ: parsed->per_read = true; break;
    case FORCE: parsed->force = true; break;
    case JSON: parsed->json = true; break;
    case WITH_KEY: parsed->with_key = true; break;
    case NO_VERIFY: parsed->no_verify = true; break;
    case QUIET: parsed->quiet = reading->quiet = true; break;
    case HELP: parsed->help = true; break;
    default: break; /* apply_option deals with the others */
    }
    return NULL;
}

/* Reading the inputs depends on some of the library's options. */
static bool apply_library_option(arguments *parsed, const char *name, const char *text, problem *why) {
    keyless_options *build = &parsed->build;
    if (keyless_set_option(build, name, text, &why->library) != KEYLESS_OK)
        return fail(why, "--%s", why->library.message);
    parsed->input.sums_values = build->on_duplicate == KEYLESS_DUPLICATE_SUM;
    parsed->input.threads = build->threads;
    return true;
}

static bool find_format(const char *name, const format **found) {
    for (size_t i = 0; (*found = format_number(i)); i++)
        if (strcmp((*found)->name, name) == 0) return true;
    return false;
}

bool apply_option(arguments *parsed, option_id id, char *text, problem *why) {
    const option_spec *option = &OPTIONS[id];
    if (id == ON_DUPLICATE || id == ON_DUPLICATE_CHANGE) parsed->input.has_duplicate_rule = true;
    if (id == KEY_TYPE) return parse_key_types(&parsed->input, text, why);
    if (id == VALUE_TYPE) return parse_value_types(&parsed->input, text, why);
    if (option->is_for_library) return apply_library_option(parsed, option->name, text, why);
    const choice_list formats = list_formats();
    const bool is_unknown_format = id == FORMAT && !find_format(text, &parsed->input.format);
    const char *wanted = is_unknown_format ? formats.text : store_option(parsed, id, text);
    return !wanted || fail(why, "--%s takes %s, not %s", option->name, wanted, keyless_quote(bytes_of(text)).text);
}
