// The one table of the options that users type, with each one's name, syntax, limits and help. Every front end uses it.
#include "options/options.h"
#include "os/error.h"
#include "read/bbhash.h"
#include "read/encoding.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"

// The field of a count or a choice is an unsigned or an enum, that of a real or a rate is a double, and that of a word
// or a size is a uint64_t.
typedef enum syntax { COUNT, POWER_OF_TWO, CHOICE, KEY_TYPE, REAL, RATE, WORD, SIZE } syntax;

typedef struct option {
    const char *name;
    size_t offset; // of its field in keyless_options
    syntax syntax;
    const char *help;
    double least, most;                      // for a choice, `least` is the first constant
    unsigned usual;                          // the default, if the help shows it with the limits
    const char *(*name_of)(unsigned choice); // gives NULL past the last choice
    const char *takes;                       // for messages, if it does not follow from the limits or the choices
} option;

static const char *method_name(unsigned choice) { return keyless_method_name(choice); }
static const char *rule_name(unsigned choice) { return keyless_on_duplicate_name(choice); }
static const char *key_type_name(unsigned choice) { return keyless_key_type_name(choice); }
static const char *value_type_name(unsigned choice) {
    return choice < KEYLESS_VALUE_ROW ? keyless_value_type_name(choice) : NULL;
}

#define FIELD(name) offsetof(keyless_options, name)

static const option OPTIONS[] = {
    {"fp-rate", FIELD(fp_rate), RATE, "how often another key may get an answer: 0.001, 1e-6, 2^-16", 0x1p-64, 1,
     .takes = "a rate from 2^-64 to 1, such as 0.001, 1e-6 or 2^-16"},
    {"method", FIELD(method), CHOICE, "", KEYLESS_METHOD_AUTO, .name_of = method_name},
    {"seed", FIELD(seed), WORD, "seeds the hashing (default 0)", .takes = "a number from 0 to 2^64-1"},
    {"on-duplicate", FIELD(on_duplicate), CHOICE, "for a repeated key: ", KEYLESS_DUPLICATE_ERROR,
     .name_of = rule_name},
    {"min-count", FIELD(min_count), WORD, "keep only the keys with at least N records", .takes = "a whole number"},
    {"max-count", FIELD(max_count), WORD, "keep only the keys with at most N records", 1,
     .takes = "a whole number from 1"},
    {"value-bits", FIELD(value_bits), COUNT, "narrow a mutable map's integers", 1, 64, .usual = KL_DEFAULT_VALUE_BITS},
    {"gamma", FIELD(gamma), REAL, "bbhash: a level's bits per key", 1, 1000, .usual = KL_DEFAULT_GAMMA},
    {"rank-interval", FIELD(rank_interval), POWER_OF_TWO, "bbhash: the bits between ranks",
     1 << KL_BBHASH_LEAST_RANK_BITS, 1 << KL_BBHASH_MOST_RANK_BITS, .usual = KL_DEFAULT_RANK_INTERVAL},
    {"levels", FIELD(levels), COUNT, "bbhash: the most levels", 1, KL_BBHASH_MOST_LEVELS, .usual = KL_DEFAULT_LEVELS},
    {"memory", FIELD(memory), SIZE, "cap on peak memory: 512M, 4G (default: half of all)", 1, 0x1p63,
     .takes = "a size such as 512M or 4G"},
    {"threads", FIELD(threads), COUNT, "default: the CPUs that the process may use", 0, 4096,
     .takes = "a number up to 4096, or 0 for all CPUs"},
    {"key-type", FIELD(key_type), KEY_TYPE, "", KEYLESS_KEY_TEXT, .name_of = key_type_name},
    {"value-type", FIELD(value_type), CHOICE, "", KEYLESS_VALUE_UINT, .name_of = value_type_name},
};

enum { OPTION_COUNT = sizeof OPTIONS / sizeof *OPTIONS };

static const option *find_option(const char *name) {
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (strcmp(OPTIONS[i].name, name) == 0) return &OPTIONS[i];
    return NULL;
}

// ---- Help ----

#define APPEND(array, ...) (void)snprintf((array) + strlen(array), sizeof(array) - strlen(array), __VA_ARGS__)

static keyless_option_help describe(const option *self) {
    keyless_option_help help = {0};
    APPEND(help.text, "%s", self->help);
    if (self->usual) APPEND(help.text, ", %.0f to %.0f (default %u)", self->least, self->most, self->usual);
    for (unsigned choice = (unsigned)self->least; self->name_of && self->name_of(choice); choice++) {
        const bool is_kmer = self->syntax == KEY_TYPE && choice == KEYLESS_KEY_KMER;
        APPEND(help.choices, "%s%s%s", *help.choices ? "|" : "", self->name_of(choice), is_kmer ? ":K" : "");
    }
    if (self->syntax == KEY_TYPE) APPEND(help.choices, "|hex:N|hex:any");
    return help;
}

bool keyless_describe_option(const char *name, keyless_option_help *help) {
    const option *found = find_option(name);
    if (found) *help = describe(found);
    return found != NULL;
}

// Says what the option takes. `given` is the text that it cannot take, or NULL if the caller set the field itself.
static keyless_status refuse(const option *self, const char *given, keyless_error *error) {
    char takes[sizeof error->message] = "";
    if (self->takes || self->name_of)
        APPEND(takes, "%s", self->takes ? self->takes : describe(self).choices);
    else
        APPEND(takes, "a %s from %.0f to %.0f", self->syntax == POWER_OF_TWO ? "power of two" : "number", self->least,
               self->most);
    if (self->syntax == KEY_TYPE)
        APPEND(takes, ", with K from 1 to %d and an even N up to %d", KL_LONGEST_KMER, KL_LONGEST_HEX_KEY);
    if (given) APPEND(takes, ", not %s", kl_quote((keyless_bytes){given, strlen(given)}).text);
    return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s takes %s", self->name, takes);
}

// ---- Limits ----

static bool has_valid_key_lengths(const keyless_options *options) {
    const unsigned digits = options->hex_digits;
    if (digits != KEYLESS_ANY_DIGITS && (digits % 2 || digits > KL_LONGEST_HEX_KEY)) return false;
    return options->key_type != KEYLESS_KEY_KMER || (options->kmer_length && options->kmer_length <= KL_LONGEST_KMER);
}

// Any word or size is allowed, and their fields count as 0 here.
static double read_field(const option *self, const keyless_options *options) {
    const void *field = (const char *)options + self->offset;
    if (self->syntax == WORD || self->syntax == SIZE) return 0;
    return self->syntax == REAL || self->syntax == RATE ? *(const double *)field : *(const unsigned *)field;
}

static bool is_within_limits(const option *self, const keyless_options *options) {
    const double number = read_field(self, options);
    if (self->syntax == WORD || self->syntax == SIZE) return true;
    if (self->syntax == KEY_TYPE && !has_valid_key_lengths(options)) return false;
    if (self->name_of) return self->name_of((unsigned)number) != NULL;
    if (self->syntax == POWER_OF_TWO && kl_count_ones((uint64_t)number) != 1) return false;
    return number >= self->least && number <= self->most;
}

keyless_status kl_check_limits(const keyless_options *options, keyless_error *error) {
    for (const option *each = OPTIONS; each < OPTIONS + OPTION_COUNT; each++)
        if (read_field(each, options) != 0 && !is_within_limits(each, options)) return refuse(each, NULL, error);
    return KEYLESS_OK;
}

// ---- Parsing ----

static bool parse_u64(const char *text, uint64_t *number) {
    text += *text == '+';
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, DIGITS)] && !errno;
}

static bool parse_count(const char *text, unsigned *count) {
    uint64_t number;
    if (!parse_u64(text, &number) || number > INT32_MAX) return false;
    *count = (unsigned)number;
    return true;
}

// Reads a decimal such as 12, .5 or 1e-6, and returns what follows it, or NULL. The point is moved into the exponent
// first, because strtod expects that of the caller's locale.
static const char *parse_decimal(const char *text, double *number) {
    enum { MOST_DIGITS = 64, MOST_EXPONENT = 9999 };
    const size_t whole = strspn(text, DIGITS);
    const char *fraction = text + whole + (text[whole] == '.');
    const size_t places = strspn(fraction, DIGITS);
    char *rest = (char *)fraction + places, plain[2 * MOST_DIGITS];
    const bool has_exponent = (*rest == 'e' || *rest == 'E') && strspn(rest + 1, "+-" DIGITS);
    const long exponent = has_exponent ? strtol(rest + 1, &rest, 10) : 0;
    if (whole + places == 0 || whole + places > MOST_DIGITS || exponent < -MOST_EXPONENT || exponent > MOST_EXPONENT)
        return NULL;
    (void)snprintf(plain, sizeof plain, "%.*s%.*se%ld", (int)whole, text, (int)places, fraction,
                   exponent - (long)places);
    *number = strtod(plain, NULL);
    return rest;
}

static bool parse_real(const char *text, double *number) {
    const char *rest = parse_decimal(text, number);
    return rest && !*rest;
}

static bool parse_rate(const char *text, double *rate) {
    unsigned bits;
    if (strcmp(text, "2^0") == 0) text = "1";
    if (strncmp(text, "2^-", 3) != 0) return parse_real(text, rate);
    if (!parse_count(text + 3, &bits)) return false;
    *rate = ldexp(1, -(int)bits);
    return true;
}

// A size is a number of bytes, or a number and a power of 1024: "512M", "1.5g", "4GB", "4 GiB".
static bool parse_size(const option *self, const char *text, uint64_t *size) {
    static const char units[] = "kmgt";
    double bytes;
    const char *rest = parse_decimal(text, &bytes);
    if (!rest) return false;
    rest += *rest == ' ';
    const char *unit = *rest ? strchr(units, *rest | 0x20) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || bytes < self->least || bytes > self->most) return false;
    *size = (uint64_t)bytes;
    return true;
}

static bool parse_choice(const option *self, const char *text, unsigned *choice) {
    for (*choice = (unsigned)self->least; self->name_of(*choice); ++*choice)
        if (strcmp(self->name_of(*choice), text) == 0) return true;
    return false;
}

static bool parse_key_type(const option *self, const char *text, keyless_options *options) {
    options->kmer_length = options->hex_digits = 0;
    if (strncmp(text, "kmer:", 5) == 0) {
        options->key_type = KEYLESS_KEY_KMER;
        return parse_count(text + 5, &options->kmer_length);
    }
    if (strncmp(text, "hex:", 4) != 0) return parse_choice(self, text, (unsigned *)&options->key_type);
    options->key_type = KEYLESS_KEY_HEX;
    options->hex_digits = KEYLESS_ANY_DIGITS;
    return strcmp(text + 4, "any") == 0 || (parse_count(text + 4, &options->hex_digits) && options->hex_digits);
}

static bool parse(const option *self, const char *text, keyless_options *options) {
    void *field = (char *)options + self->offset;
    switch (self->syntax) {
    case CHOICE: return parse_choice(self, text, field);
    case KEY_TYPE: return parse_key_type(self, text, options);
    case REAL: return parse_real(text, field);
    case RATE: return parse_rate(text, field);
    case WORD: return parse_u64(text, field) && *(uint64_t *)field >= (uint64_t)self->least;
    case SIZE: return parse_size(self, text, field);
    default: return parse_count(text, field);
    }
}

keyless_status keyless_set_option(keyless_options *options, const char *name, const char *text, keyless_error *error) {
    const option *found = find_option(name);
    if (!found)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s is not an option",
                        kl_quote((keyless_bytes){name, strlen(name)}).text);
    keyless_options changed;
    const keyless_status status = kl_copy_options(options, &changed, error);
    if (status) return status;
    if (!parse(found, text, &changed) || !is_within_limits(found, &changed)) return refuse(found, text, error);
    changed.size = options->size;
    memcpy(options, &changed, kl_min(options->size, sizeof changed));
    return KEYLESS_OK;
}
