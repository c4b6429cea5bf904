#include "arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "input/decoder.h"
#include "input/format.h"
#include "support/bytes.h"
#include "support/numbers.h"

/* The names that an option takes: name(first), name(first + 1) and so on, up to a NULL. */
typedef struct choices {
    const char *(*name)(int value);
    int first;
} choices;

static const char *kind_name(int value) { return keyless_kind_name((keyless_kind)value); }
static const char *method_name(int value) { return keyless_method_name((keyless_method)value); }
static const char *key_type_name(int value) {
    return value == KEYLESS_KEY_KMER ? "kmer:K" : keyless_key_type_name((keyless_key_type)value);
}
static const char *value_type_name(int value) { return keyless_value_type_name((keyless_value_type)value); }
static const char *rule_name(int value) { return keyless_on_duplicate_name((keyless_on_duplicate)value); }

static const char *format_name(int value) {
    const format *found = format_number((size_t)value);
    return found ? found->name : NULL;
}

typedef enum option_id {
    OUTPUT,
    FP_RATE,
    METHOD,
    SEED,
    EXCLUDE,
    ON_DUPLICATE,
    MUTABLE,
    VALUE_BITS,
    GAMMA,
    RANK_INTERVAL,
    LEVELS,
    MEMORY,
    TMPDIR,
    NO_SPILL,
    FORCE,
    INPUT,
    MISSING,
    JSON,
    WITH_KEY,
    INVERT,
    MIN_HITS,
    NO_VERIFY,
    FORMAT,
    KEY_TYPE,
    VALUE_TYPE,
    KEY,
    VALUE,
    ROW_NUMBERS,
    DELIMITER,
    HEADER,
    COMMENT,
    ENCODING,
    THREADS,
    QUIET,
    HELP,
    OPTION_COUNT
} option_id;

typedef struct option_spec {
    const char *name;
    const char *argument; /* its placeholder, or NULL if it takes none */
    unsigned commands;
    const char *help;
    choices choices;
    char letter;
} option_spec;

enum {
    FOR_RECORDS = FOR_BUILD | FOR_VERIFY,
    FOR_WRITERS = FOR_BUILD | FOR_IMPORT,
    FOR_ANY_KEYS = FOR_RECORDS | FOR_GET | FOR_SELECT | FOR_SET,
    FOR_READERS = FOR_ANY_KEYS | FOR_IMPORT,
    FOR_ALL = FOR_READERS | FOR_INFO,
    MOST_THREADS = 4096,
    MOST_CHECK_BITS = 64,
    MOST_VALUE_BITS = 64,
    MOST_GAMMA = 1000,
    LEAST_RANK_INTERVAL = 64,
    MOST_RANK_INTERVAL = 65536,
    MOST_LEVELS = 64,
    LONGEST_KMER = 64,
};

static const option_spec OPTIONS[OPTION_COUNT] = {
    [OUTPUT] = {"output", "TABLE", FOR_WRITERS, .help = "the file to write", .letter = 'o'},
    [FP_RATE] = {"fp-rate", "P", FOR_BUILD, .help = "how often another key may get an answer: 0.001, 1e-6, 2^-16"},
    [METHOD] = {"method", "M", FOR_BUILD, .choices = {method_name, KEYLESS_METHOD_AUTO}},
    [SEED] = {"seed", "N", FOR_BUILD, .help = "seeds the hashing (default 0)"},
    [EXCLUDE] = {"exclude", "FILE", FOR_RECORDS, .help = "keys that a filter must call absent; may be repeated"},
    [ON_DUPLICATE] = {"on-duplicate", "RULE", FOR_RECORDS,
                      .help = "for a repeated key: ", .choices = {rule_name, KEYLESS_DUPLICATE_ERROR}},
    [MUTABLE] = {"mutable", NULL, FOR_BUILD, .help = "a map whose numeric values `keyless set` can change"},
    [VALUE_BITS] = {"value-bits", "N", FOR_BUILD, .help = "narrow a mutable map's integers (default 64)"},
    [GAMMA] = {"gamma", "G", FOR_BUILD, .help = "bbhash: a level's bits per key, 1 to 1000 (default 2)"},
    [RANK_INTERVAL] = {"rank-interval", "N", FOR_BUILD, .help = "bbhash: the bits between ranks (default 512)"},
    [LEVELS] = {"levels", "N", FOR_BUILD, .help = "bbhash: the most levels, 1 to 64 (default 25)"},
    [MEMORY] = {"memory", "SIZE", FOR_BUILD, .help = "cap on peak memory: 512M, 4G (default: half of all)"},
    [TMPDIR] = {"tmpdir", "DIR", FOR_BUILD, .help = "for scratch files (default: the output's folder)"},
    [NO_SPILL] = {"no-spill", NULL, FOR_BUILD, .help = "write no scratch files; read the input again instead"},
    [FORCE] = {"force", NULL, FOR_WRITERS, .help = "replace an output that is not a keyless table"},
    [INPUT] = {"input", "FILE", FOR_GET | FOR_SET, .help = "read records from FILE; may be repeated"},
    [MISSING] = {"missing", "TEXT", FOR_GET, .help = "print TEXT for an absent key, not an empty line"},
    [JSON] = {"json", NULL, FOR_GET | FOR_INFO, .help = "print JSON"},
    [WITH_KEY] = {"with-key", NULL, FOR_GET, .help = "print the key and a tab before each answer"},
    [INVERT] = {"invert", NULL, FOR_SELECT, .help = "copy the records whose key is absent", .letter = 'v'},
    [MIN_HITS] = {"min-hits", "N", FOR_SELECT, .help = "the present k-mers that a sequence needs (default 1)"},
    [NO_VERIFY] = {"no-verify", NULL, FOR_GET | FOR_SELECT | FOR_INFO,
                   .help = "skip the checksum, to open in constant time"},
    [FORMAT] = {"format", "F", FOR_READERS, .choices = {format_name, 0}},
    [KEY_TYPE] = {"key-type", "T", FOR_ANY_KEYS, .choices = {key_type_name, KEYLESS_KEY_TEXT}},
    [VALUE_TYPE] = {"value-type", "T", FOR_RECORDS, .choices = {value_type_name, KEYLESS_VALUE_UINT}},
    [KEY] = {"key", "COL", FOR_READERS, .help = "a number from 1 or a header name; 1,2 joins with a tab"},
    [VALUE] = {"value", "COL", FOR_RECORDS | FOR_SET, .help = "as --key; for sequences, count, record or name"},
    [ROW_NUMBERS] = {"row-numbers", NULL, FOR_RECORDS, .help = "a map's value is the record's position, from 0"},
    [DELIMITER] = {"delimiter", "C", FOR_READERS, .help = "the character between columns (default: tab; found in CSV)"},
    [HEADER] = {"header", NULL, FOR_READERS, .help = "each input starts with a header line"},
    [COMMENT] = {"comment", "PREFIX", FOR_READERS, .help = "skip the lines that start with PREFIX"},
    [ENCODING] = {"encoding", "NAME", FOR_READERS, .help = "for text that is not UTF-8: windows-1252, UTF-16LE"},
    [THREADS] = {"threads", "N", FOR_READERS, .help = "default: the CPUs that the process may use"},
    [QUIET] = {"quiet", NULL, FOR_RECORDS | FOR_IMPORT, .help = "print no progress bar or summary", .letter = 'q'},
    [HELP] = {"help", NULL, FOR_ALL, .help = "print this help", .letter = 'h'},
};

static choice_list list_choices(choices offered) {
    choice_list list = {""};
    size_t size = 0;
    for (int value = offered.first; offered.name && offered.name(value) && size < sizeof list.text; value++)
        size +=
            (size_t)snprintf(list.text + size, sizeof list.text - size, "%s%s", size ? "|" : "", offered.name(value));
    return list;
}

static bool find_choice(choices offered, const char *word, int *value) {
    for (*value = offered.first; offered.name(*value); ++*value)
        if (strcmp(offered.name(*value), word) == 0) return true;
    return false;
}

bool parse_kind(const char *word, keyless_kind *kind, problem *why) {
    int value;
    if (!find_choice((choices){kind_name, KEYLESS_MAP}, word, &value))
        return fail(why, "cannot build a table of kind %s; start with `keyless build map`, `filter` or `mphf`",
                    quote(bytes_of(word)).text);
    *kind = (keyless_kind)value;
    return true;
}

bool describe_option(size_t number, option_description *description) {
    if (number >= OPTION_COUNT) return false;
    const option_spec *option = &OPTIONS[number];
    *description = (option_description){.name = option->name,
                                        .argument = option->argument ? option->argument : "",
                                        .help = option->help ? option->help : "",
                                        .choices = list_choices(option->choices),
                                        .commands = option->commands,
                                        .letter = option->letter};
    return true;
}

static bool parse_real(keyless_bytes text, double least, double most, double *value) {
    uint64_t bits;
    if (parse_float(text, &bits) != PARSED) return false;
    *value = float_from_bits(bits);
    return *value >= least && *value <= most;
}

static bool parse_rate(const char *text, double *rate) {
    uint64_t number;
    if (starts_with(bytes_of(text), bytes_of("2^"))) {
        if (parse_int(bytes_of(text + 2), &number) != PARSED || 0 - number > MOST_CHECK_BITS) return false;
        *rate = ldexp(1, -(int)(0 - number));
        return true;
    }
    return parse_real(bytes_of(text), ldexp(1, -MOST_CHECK_BITS), 1, rate);
}

static bool parse_count(const char *text, unsigned least, unsigned most, unsigned *count) {
    uint64_t number;
    if (parse_uint(bytes_of(text), &number) != PARSED || number < least || number > most) return false;
    *count = (unsigned)number;
    return true;
}

static bool parse_rank_interval(const char *text, unsigned *interval) {
    return parse_count(text, LEAST_RANK_INTERVAL, MOST_RANK_INTERVAL, interval) && (*interval & (*interval - 1)) == 0;
}

/* Bytes, or a number and a power of 1024: "512M", "1.5g", "4GB", "4GiB". */
static bool parse_size(const char *text, uint64_t *size) {
    static const char UNITS[] = "KMGT";
    const char *suffix = text + strspn(text, "0123456789.");
    const char *unit = *suffix ? strchr(UNITS, toupper((unsigned char)*suffix)) : NULL;
    const char *rest = unit ? suffix + 1 : suffix;
    if (*rest && strcasecmp(rest, "B") != 0 && !(unit && strcasecmp(rest, "iB") == 0)) return false;
    const double scale = unit ? ldexp(1024, 10 * (int)(unit - UNITS)) : 1;
    double number;
    if (!parse_real(bytes_between(text, suffix), 1 / scale, 0x1p63 / scale, &number)) return false;
    *size = (uint64_t)(number * scale);
    return true;
}

static bool parse_delimiter(const char *text, char *delimiter) {
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0) text = "\t";
    *delimiter = text[0];
    return strlen(text) == 1 && isascii(text[0]) && text[0] != '\n' && text[0] != '\r';
}

/* Returns NULL, or what the option takes if `text` is not that. */
static const char *store_option(arguments *parsed, option_id id, char *text, int choice) {
    input_options *reading = &parsed->input;
    switch (id) {
    case OUTPUT: parsed->output = text; return *text ? NULL : "a file name";
    case FP_RATE:
        return parse_rate(text, &parsed->build.fp_rate) ? NULL : "a rate from 2^-64 to 1, such as 0.001, 1e-6 or 2^-16";
    case SEED: return parse_uint(bytes_of(text), &parsed->build.seed) == PARSED ? NULL : "a number from 0 to 2^64-1";
    case THREADS:
        return parse_count(text, 0, MOST_THREADS, &reading->threads) ? NULL : "a number up to 4096, or 0 for all CPUs";
    case VALUE_BITS:
        return parse_count(text, 1, MOST_VALUE_BITS, &parsed->build.value_bits) ? NULL : "a number from 1 to 64";
    case GAMMA:
        return parse_real(bytes_of(text), 1, MOST_GAMMA, &parsed->build.gamma) ? NULL : "a number from 1 to 1000";
    case RANK_INTERVAL:
        return parse_rank_interval(text, &parsed->build.rank_interval) ? NULL : "a power of two from 64 to 65536";
    case LEVELS: return parse_count(text, 1, MOST_LEVELS, &parsed->build.levels) ? NULL : "a number from 1 to 64";
    case MEMORY: return parse_size(text, &parsed->build.memory) ? NULL : "a size such as 512M or 4G";
    case TMPDIR: parsed->build.tmpdir = text; return *text ? NULL : "a folder";
    case DELIMITER: return parse_delimiter(text, &reading->delimiter) ? NULL : "one ASCII character, or \\t";
    case COMMENT: reading->comment = bytes_of(text); return *text ? NULL : "a prefix of one character or more";
    case ENCODING:
        reading->encoding = text;
        return is_known_encoding(text) ? NULL : "a name that `iconv -l` lists, such as windows-1252 or latin1";
    case MISSING: parsed->missing = text; return strpbrk(text, "\r\n") ? "text with no line break" : NULL;
    case METHOD: parsed->build.method = (keyless_method)choice; break;
    case ON_DUPLICATE: parsed->build.on_duplicate = (keyless_on_duplicate)choice; break;
    case FORMAT: reading->format = format_number((size_t)choice); break;
    case MIN_HITS: return parse_count(text, 1, UINT_MAX, &parsed->min_hits) ? NULL : "a number from 1 to 2^32-1";
    case KEY_TYPE:
        reading->key_type = (keyless_key_type)choice;
        reading->kmer_length = 0;
        if (choice != KEYLESS_KEY_KMER) break;
        return parse_count(strchr(text, ':') + 1, 1, LONGEST_KMER, &reading->kmer_length) ? NULL
                                                                                          : "kmer:K for K from 1 to 64";
    case VALUE_TYPE: reading->value_type = (keyless_value_type)choice; break;
    case INPUT: parsed->input_paths.words[parsed->input_paths.count++] = text; break;
    case EXCLUDE:
        parsed->excluded_paths.words[parsed->excluded_paths.count++] = text;
        parsed->build.has_exclusions = true;
        return *text ? NULL : "a file name";
    case KEY: reading->key_columns = text; break;
    case VALUE: reading->value_column = text; break;
    case ROW_NUMBERS: reading->row_numbers = true; break;
    case HEADER: reading->header = true; break;
    case MUTABLE: parsed->build.is_mutable = true; break;
    case NO_SPILL: parsed->build.no_spill = true; break;
    case INVERT: parsed->invert = true; break;
    case FORCE: parsed->force = true; break;
    case JSON: parsed->json = true; break;
    case WITH_KEY: parsed->with_key = true; break;
    case NO_VERIFY: parsed->no_verify = true; break;
    case QUIET: parsed->quiet = reading->quiet = true; break;
    case HELP: parsed->help = true; break;
    case OPTION_COUNT: break;
    }
    return NULL;
}

static bool apply_option(arguments *parsed, option_id id, char *text, problem *why) {
    const option_spec *option = &OPTIONS[id];
    choice_list offered = list_choices(option->choices);
    int choice = 0;
    const bool is_kmer = id == KEY_TYPE && starts_with(bytes_of(text), bytes_of("kmer:"));
    bool is_offered = !option->choices.name || find_choice(option->choices, is_kmer ? "kmer:K" : text, &choice);
    const char *wanted = is_offered ? store_option(parsed, id, text, choice) : offered.text;
    return !wanted || fail(why, "--%s takes %s, not %s", option->name, wanted, quote(bytes_of(text)).text);
}

/* What getopt_long returns for an option. */
static int option_code(option_id id) { return OPTIONS[id].letter ? OPTIONS[id].letter : UCHAR_MAX + 1 + (int)id; }

static option_id find_option(int code, command_bit command) {
    option_id id = 0;
    while (id < OPTION_COUNT && !(option_code(id) == code && (OPTIONS[id].commands & command))) id++;
    return id;
}

/* A glob after --exclude would make members of all its files but the first. */
static bool refuse_input_after_exclude(const char *path, problem *why) {
    return fail(why,
                "--exclude takes one file, so %s would be an input and its keys members; give each excluded file its "
                "own --exclude, or put the inputs before it",
                quote(bytes_of(path)).text);
}

bool parse_arguments(arguments *parsed, command_bit command, int argc, char **argv, problem *why) {
    /* Operands come in order, as code 1. Each digit is an option that takes the rest of its word, so that a negative
     * number is an operand too. */
    static const char LETTERS[] = "-:o:qvh0::1::2::3::4::5::6::7::8::9::";
    *parsed = (arguments){.operands.words = allocate((size_t)argc, sizeof(char *)),
                          .input_paths.words = allocate((size_t)argc, sizeof(char *)),
                          .excluded_paths.words = allocate((size_t)argc, sizeof(char *)),
                          .build.size = sizeof parsed->build};
    struct option known[OPTION_COUNT + 1] = {0};
    for (option_id id = 0; id < OPTION_COUNT; id++)
        known[id] = (struct option){OPTIONS[id].name, OPTIONS[id].argument ? required_argument : no_argument, NULL,
                                    option_code(id)};

    word_list *operands = &parsed->operands;
    int after_exclude = 0;
    const char *doubtful = NULL; /* an input right after an excluded file, which must be the only one */
    for (int code, at = optind; (code = getopt_long(argc, argv, LETTERS, known, NULL)) != -1; at = optind) {
        if (code == 1 || (code >= '0' && code <= '9')) {
            const bool has_input = operands->count > 1; /* the first is a kind or a table */
            if (at == after_exclude && operands->count && !doubtful) doubtful = argv[at];
            if (doubtful && has_input) return refuse_input_after_exclude(doubtful, why);
            operands->words[operands->count++] = argv[at];
            continue;
        }
        option_id id = find_option(code, command);
        if (code == ':') return fail(why, "%s needs a value; see `keyless %s --help`", argv[at], argv[0]);
        if (id == OPTION_COUNT)
            return fail(why,
                        "%s has no option %s; see `keyless %s --help`, or put -- before an operand that starts "
                        "with a dash",
                        argv[0], argv[at], argv[0]);
        if (!apply_option(parsed, id, optarg, why)) return false;
        if (id == EXCLUDE) after_exclude = optind;
    }
    while (optind < argc) operands->words[operands->count++] = argv[optind++];
    return true;
}

word_list or_standard_input(word_list paths) {
    static char dash[] = "-", *standard_input[] = {dash};
    return paths.count ? paths : (word_list){standard_input, 1};
}

bool gather_inputs(input_set *set, const input_options *options, const arguments *given, problem *why) {
    const size_t included = given->operands.count - 1, count = included + given->excluded_paths.count;
    char **paths = allocate(count, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        paths[i] = i < included ? given->operands.words[i + 1] : given->excluded_paths.words[i - included];
    bool gathered = input_set_init(set, options, paths, count, why);
    for (size_t i = included; i < set->count; i++) set->inputs[i].is_excluded = true;
    free(paths);
    return gathered;
}

bool has_input_options(const arguments *given) {
    const input_options *reading = &given->input;
    return given->input_paths.count || reading->format || reading->delimiter || reading->key_columns ||
           reading->value_column || reading->header || reading->comment.size || reading->encoding;
}

void arguments_free(arguments *parsed) {
    free(parsed->operands.words);
    free(parsed->input_paths.words);
    free(parsed->excluded_paths.words);
}
