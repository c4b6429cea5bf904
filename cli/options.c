#include "options.h"

#include <stdio.h>

#include "input/format.h"
#include "support/bytes.h"

enum {
    FOR_BUILDS = FOR_BUILD | FOR_VERIFY,
    FOR_RECORDS = FOR_BUILDS | FOR_UPDATE,
    FOR_WRITERS = FOR_BUILD | FOR_IMPORT,
    FOR_QUERIES = FOR_GET | FOR_SELECT | FOR_JOIN,
    FOR_ANY_KEYS = FOR_RECORDS | FOR_QUERIES | FOR_SET,
    FOR_READERS = FOR_ANY_KEYS | FOR_IMPORT,
    FOR_ALL = FOR_READERS | FOR_INFO,
};

const option_spec OPTIONS[OPTION_COUNT] = {
    [OUTPUT_TABLE] = {"output", "TABLE", FOR_WRITERS, .help = "the file to write", .letter = 'o'},
    [OUTPUT_TEXT] = {"output", "FILE", FOR_GET | FOR_JOIN, .help = "write to FILE; .gz and .zst are compressed",
                     .letter = 'o'},
    [OUTPUT_RECORDS] = {"output", "FILE", FOR_SELECT, .help = "write to FILE (.gz, .zst: compressed); twice for pairs",
                        .letter = 'o'},
    [FP_RATE] = {"fp-rate", "P", FOR_BUILD, .is_for_library = true},
    [METHOD] = {"method", "M", FOR_BUILD, .is_for_library = true},
    [SEED] = {"seed", "N", FOR_BUILD, .is_for_library = true},
    [EXCLUDE] = {"exclude", "FILE", FOR_BUILDS, .help = "keys that a filter must call absent; may be repeated"},
    [REMOVE] = {"remove", "FILE", FOR_UPDATE, .help = "keys to remove; may be repeated"},
    [REMOVE_KEY] = {"remove-key", "COL", FOR_UPDATE, .help = "as --key, for the files of --remove alone"},
    [WRITE_PATCH] = {"write-patch", "FILE", FOR_UPDATE, .help = "write the changes to FILE, and leave the table alone"},
    [APPLY] = {"apply", "FILE", FOR_UPDATE, .help = "apply a patch that was written for this very table"},
    [ON_DUPLICATE] = {"on-duplicate", "RULE", FOR_BUILDS, .is_for_library = true},
    [ON_DUPLICATE_CHANGE] = {"on-duplicate", "RULE", FOR_UPDATE,
                             .help = "for a key with two values in this update: ", .choices = "error|first|last"},
    [MIN_COUNT] = {"min-count", "N", FOR_BUILDS, .is_for_library = true},
    [MAX_COUNT] = {"max-count", "N", FOR_BUILDS, .is_for_library = true},
    [HISTOGRAM] = {"histogram", "FILE", FOR_BUILD, .help = "write each count, and how many keys occur that often"},
    [BUILT_WITH_HISTOGRAM] = {"histogram", "FILE", FOR_VERIFY,
                              .help = "as in the build, so keys may repeat; FILE is not used"},
    [MUTABLE] = {"mutable", NULL, FOR_BUILD, .help = "a map whose numeric values `keyless set` can change"},
    [VALUE_BITS] = {"value-bits", "N", FOR_BUILD, .is_for_library = true},
    [GAMMA] = {"gamma", "G", FOR_BUILD, .is_for_library = true},
    [RANK_INTERVAL] = {"rank-interval", "N", FOR_BUILD, .is_for_library = true},
    [LEVELS] = {"levels", "N", FOR_BUILD, .is_for_library = true},
    [MEMORY] = {"memory", "SIZE", FOR_BUILD, .is_for_library = true},
    [TMPDIR] = {"tmpdir", "DIR", FOR_BUILD, .help = "for scratch files (default: the output's folder)"},
    [NO_SPILL] = {"no-spill", NULL, FOR_BUILD, .help = "write no scratch files; read the input again instead"},
    [META] = {"meta", "NAME=TEXT", FOR_BUILD, .help = "metadata for `keyless info` to show; may be repeated"},
    [FORCE] = {"force", NULL, FOR_WRITERS, .help = "replace a file that is no table, or empty a table"},
    [INPUT] = {"input", "FILE", FOR_GET | FOR_SET, .help = "read records from FILE; may be repeated"},
    [AS] = {"as", "NAMES", FOR_JOIN, .help = "the new columns' names in the header, as in a,b,c"},
    [MISSING] = {"missing", "TEXT", FOR_GET | FOR_JOIN, .help = "print TEXT as the answer for an absent key"},
    [JSON] = {"json", NULL, FOR_GET | FOR_INFO, .help = "print JSON"},
    [WITH_KEY] = {"with-key", NULL, FOR_GET, .help = "print the key and a tab before each answer"},
    [PER_READ] = {"per-read", NULL, FOR_GET, .help = "a line for each read, with its most frequent value"},
    [INVERT] = {"invert", NULL, FOR_SELECT, .help = "copy the records whose key is absent", .letter = 'v'},
    [MIN_MATCH] = {"min-match", "BASES", FOR_SELECT,
                   .help = "the stretch that a read must share (default: by fp-rate)"},
    [MIN_HITS] = {"min-hits", "N", FOR_SELECT, .help = "ask instead for N present k-mers, anywhere in the read"},
    [PAIRED] = {"paired", NULL, FOR_SELECT, .help = "keep mates together, from two files or an interleaved one"},
    [NO_VERIFY] = {"no-verify", NULL, FOR_QUERIES | FOR_INFO, .help = "skip the checksum, to open in constant time"},
    [FORMAT] = {"format", "F", FOR_READERS, .help = ""},
    [KEY_TYPE] = {"key-type", "T", FOR_ANY_KEYS, .is_for_library = true},
    [VALUE_TYPE] = {"value-type", "T", FOR_RECORDS, .is_for_library = true},
    [KEY] = {"key", "COL", FOR_READERS, .help = "a number from 1 or a header name; a,b is a key of two"},
    [VALUE] = {"value", "COL", FOR_BUILDS | FOR_SET, .help = "as --key; for sequences, count, record, name or file"},
    [VALUE_OF_CHANGE] = {"value", "COL", FOR_UPDATE, .help = "as --key; for sequences, record, name or file"},
    [ROW_NUMBERS] = {"row-numbers", NULL, FOR_RECORDS, .help = "a map's value is the record's position, from 0"},
    [FIRST_ROW] = {"first-row", "N", FOR_UPDATE | FOR_VERIFY, .help = "number an update's records from N instead"},
    [DELIMITER] = {"delimiter", "C", FOR_READERS,
                   .help = "the character between columns (default: what the input shows)"},
    [HEADER] = {"header", NULL, FOR_READERS, .help = "each input starts with a header line"},
    [NO_HEADER] = {"no-header", NULL, FOR_READERS, .help = "the first line is a record, whatever it looks like"},
    [SKIP_INVALID] = {"skip-invalid", NULL, FOR_READERS, .help = "a malformed key is left out or absent, not an error"},
    [COMMENT] = {"comment", "PREFIX", FOR_READERS, .help = "skip the lines that start with PREFIX"},
    [ENCODING] = {"encoding", "NAME", FOR_READERS, .help = "for text that is not UTF-8: windows-1252, UTF-16LE"},
    [THREADS] = {"threads", "N", FOR_READERS, .is_for_library = true},
    [QUIET] = {"quiet", NULL, FOR_RECORDS | FOR_IMPORT | FOR_QUERIES, .help = "print no progress bar, notes or summary",
               .letter = 'q'},
    [HELP] = {"help", NULL, FOR_ALL, .help = "print this help", .letter = 'h'},
};

choice_list list_formats(void) {
    choice_list list = {""};
    for (size_t i = 0; format_number(i); i++) {
        const size_t size = strlen(list.text);
        (void)snprintf(list.text + size, sizeof list.text - size, "%s%s", i ? "|" : "", format_number(i)->name);
    }
    return list;
}

bool parse_kind(const char *word, keyless_kind *kind, problem *why) {
    for (*kind = KEYLESS_MAP; keyless_kind_name(*kind); ++*kind)
        if (strcmp(keyless_kind_name(*kind), word) == 0) return true;
    return fail(why, "cannot build a table of kind %s; start with `keyless build map`, `filter` or `mphf`",
                keyless_quote(bytes_of(word)).text);
}

bool describe_option(size_t number, option_description *description) {
    if (number >= OPTION_COUNT) return false;
    const option_spec *option = &OPTIONS[number];
    *description = (option_description){.name = option->name,
                                        .argument = option->argument ? option->argument : "",
                                        .commands = option->commands,
                                        .letter = option->letter};
    keyless_option_help *help = &description->help;
    if (option->is_for_library) return keyless_describe_option(option->name, help);
    (void)snprintf(help->text, sizeof help->text, "%s", option->help);
    if (option->choices) (void)snprintf(help->choices, sizeof help->choices, "%s", option->choices);
    if (number == FORMAT) (void)snprintf(help->choices, sizeof help->choices, "%s", list_formats().text);
    return true;
}
