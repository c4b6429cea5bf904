#include "option_values.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "input/decoder.h"
#include "input/format.h"
#include "support/bytes.h"
#include "support/numbers.h"

enum {
    MOST_THREADS = 4096,
    MOST_CHECK_BITS = 64,
    MOST_VALUE_BITS = 64,
    MOST_GAMMA = 1000,
    LEAST_RANK_INTERVAL = 64,
    MOST_RANK_INTERVAL = 65536,
    MOST_LEVELS = 64,
    LONGEST_KMER = 64,
};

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
    case NO_HEADER: reading->no_header = true; break;
    case SKIP_INVALID: reading->skip_invalid = true; break;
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

bool apply_option(arguments *parsed, option_id id, char *text, problem *why) {
    const option_spec *option = &OPTIONS[id];
    choice_list offered = list_choices(option->choices);
    int choice = 0;
    const bool is_kmer = id == KEY_TYPE && starts_with(bytes_of(text), bytes_of("kmer:"));
    bool is_offered = !option->choices.name || find_choice(option->choices, is_kmer ? "kmer:K" : text, &choice);
    const char *wanted = is_offered ? store_option(parsed, id, text, choice) : offered.text;
    return !wanted || fail(why, "--%s takes %s, not %s", option->name, wanted, quote(bytes_of(text)).text);
}
