// Options from the text that users type, for every front end.
#include "options/options.h"
#include "os/error.h"
#include "read/encoding.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"

static bool parse_word(const char *text, uint64_t *number) {
    text += *text == '+';
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, DIGITS)] && !errno;
}

static bool parse_count(const char *text, unsigned least, unsigned most, unsigned *count) {
    uint64_t number;
    if (!parse_word(text, &number) || number < least || number > most) return false;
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

static bool parse_real(const char *text, double least, double most, double *number) {
    const char *rest = parse_decimal(text, number);
    return rest && !*rest && *number >= least && *number <= most;
}

static bool parse_rate(const char *text, keyless_options *options) {
    unsigned bits;
    if (strcmp(text, "2^0") == 0) text = "1";
    if (strncmp(text, "2^-", 3) != 0) return parse_real(text, 0x1p-64, 1, &options->fp_rate);
    if (!parse_count(text + 3, 0, 64, &bits)) return false;
    options->fp_rate = ldexp(1, -(int)bits);
    return true;
}

// Bytes, or a number and a power of 1024: "512M", "1.5g", "4GB", "4 GiB".
static bool parse_memory(const char *text, keyless_options *options) {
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
    if ((*rest && strcasecmp(rest, "B") != 0) || bytes < 1 || bytes > 0x1p63) return false;
    options->memory = (uint64_t)bytes;
    return true;
}

// Sets `field` to the constant that `name_of` calls `text`, and returns whether there is one.
#define RETURN_CHOICE(field, first, name_of, text)                                                                     \
    for (unsigned choice = (first); name_of(choice); choice++) {                                                       \
        if (strcmp(name_of(choice), (text)) != 0) continue;                                                            \
        (field) = choice;                                                                                              \
        return true;                                                                                                   \
    }                                                                                                                  \
    return false

static bool parse_key_type(const char *text, keyless_options *options) {
    options->kmer_length = options->hex_digits = 0;
    if (strncmp(text, "kmer", 4) == 0) {
        options->key_type = KEYLESS_KEY_KMER;
        return text[4] == ':' && parse_count(text + 5, 1, KL_LONGEST_KMER, &options->kmer_length);
    }
    if (strncmp(text, "hex:", 4) == 0) {
        options->key_type = KEYLESS_KEY_HEX;
        options->hex_digits = KEYLESS_ANY_DIGITS;
        if (strcmp(text + 4, "any") == 0) return true;
        return parse_count(text + 4, 2, KL_LONGEST_HEX_KEY, &options->hex_digits) && options->hex_digits % 2 == 0;
    }
    RETURN_CHOICE(options->key_type, KEYLESS_KEY_TEXT, keyless_key_type_name, text);
}

static bool parse_value_type(const char *text, keyless_options *options) {
    RETURN_CHOICE(options->value_type, KEYLESS_VALUE_UINT, keyless_value_type_name, text);
}

static bool parse_method(const char *text, keyless_options *options) {
    RETURN_CHOICE(options->method, KEYLESS_METHOD_AUTO, keyless_method_name, text);
}

static bool parse_rule(const char *text, keyless_options *options) {
    RETURN_CHOICE(options->on_duplicate, KEYLESS_DUPLICATE_ERROR, keyless_on_duplicate_name, text);
}

static bool parse_seed(const char *text, keyless_options *options) { return parse_word(text, &options->seed); }
static bool parse_gamma(const char *text, keyless_options *options) {
    return parse_real(text, 1, 1000, &options->gamma);
}
static bool parse_levels(const char *text, keyless_options *options) {
    return parse_count(text, 1, 64, &options->levels);
}

static bool parse_threads(const char *text, keyless_options *options) {
    return parse_count(text, 0, 4096, &options->threads);
}

static bool parse_value_bits(const char *text, keyless_options *options) {
    return parse_count(text, 1, 64, &options->value_bits);
}

static bool parse_rank_interval(const char *text, keyless_options *options) {
    return parse_count(text, 64, 65536, &options->rank_interval) && kl_count_ones(options->rank_interval) == 1;
}

static const struct option {
    const char *name;
    bool (*parse)(const char *text, keyless_options *options);
    const char *takes;
} known_options[] = {
    {"fp-rate", parse_rate, "a rate from 2^-64 to 1, such as 0.001, 1e-6 or 2^-16"},
    {"method", parse_method, "auto|sweep|slots|ribbon|peel|bbhash|entropy|cascade"},
    {"seed", parse_seed, "a number from 0 to 2^64-1"},
    {"on-duplicate", parse_rule, "error|first|last|sum"},
    {"value-bits", parse_value_bits, "a number from 1 to 64"},
    {"gamma", parse_gamma, "a number from 1 to 1000"},
    {"rank-interval", parse_rank_interval, "a power of two from 64 to 65536"},
    {"levels", parse_levels, "a number from 1 to 64"},
    {"memory", parse_memory, "a size such as 512M or 4G"},
    {"threads", parse_threads, "a number up to 4096, or 0 for all CPUs"},
    {"key-type", parse_key_type,
     "text|bytes|int|hex|hex:any, hex:N for an even N up to 8192, or kmer:K for K from 1 to 64"},
    {"value-type", parse_value_type, "uint|int|float|text|bytes"},
};

keyless_status keyless_set_option(keyless_options *options, const char *name, const char *text, keyless_error *error) {
    const struct option *option = known_options, *const end = option + sizeof known_options / sizeof *option;
    while (option < end && strcmp(option->name, name) != 0) option++;
    if (option == end)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s is not an option",
                        kl_quote((keyless_bytes){name, strlen(name)}).text);
    keyless_options changed;
    const keyless_status status = kl_copy_options(options, &changed, error);
    if (status) return status;
    if (!option->parse(text, &changed))
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s takes %s, not %s", name, option->takes,
                        kl_quote((keyless_bytes){text, strlen(text)}).text);
    changed.size = options->size;
    memcpy(options, &changed, kl_min(options->size, sizeof changed));
    return KEYLESS_OK;
}
