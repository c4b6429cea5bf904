#include "options/options.h"

#include "os/error.h"
#include "os/parallel.h"
#include "read/bbhash.h"
#include "read/encoding.h"
#include "read/format.h"

#include <math.h>

#define LEAST_MEMORY (16 * KL_MIB)

// Up to here one thread is fastest, and the build fits in SMALL_BUILD_MEMORY many times over.
enum { SMALL_BUILD_RECORDS = 1 << 16 };
#define SMALL_BUILD_MEMORY (256 * KL_MIB)

// These two say why the options make no sense, or return NULL.
static const char *find_bbhash_fault(const keyless_options *options) {
    const unsigned interval = options->rank_interval;
    if (options->method != KEYLESS_METHOD_BBHASH)
        return options->gamma != 0 || interval || options->levels
                   ? "gamma, the rank interval and the levels are for method bbhash"
                   : NULL;
    if (!(options->gamma >= 1 && options->gamma <= 1000)) return "gamma must be from 1 to 1000";
    if (interval & (interval - 1) || interval < 1 << KL_BBHASH_LEAST_RANK_BITS ||
        interval > 1 << KL_BBHASH_MOST_RANK_BITS)
        return "the rank interval must be a power of two from 64 to 65536";
    return options->levels > KL_BBHASH_MOST_LEVELS ? "the levels must be from 1 to 64" : NULL;
}

static const char *find_fault(const keyless_options *options) {
    const bool is_map = options->kind == KEYLESS_MAP;
    if (!keyless_kind_name(options->kind)) return "the kind must be map, filter or mphf";
    if (!keyless_method_name(options->method)) return "the method is unknown";
    if (!keyless_key_type_name(options->key_type)) return "the key type is unknown";
    if (options->key_type == KEYLESS_KEY_KMER && (!options->kmer_length || options->kmer_length > KL_LONGEST_KMER))
        return "the k-mer length must be from 1 to 64";
    if (options->key_type != KEYLESS_KEY_KMER && options->kmer_length) return "only key type kmer has a k-mer length";
    if (options->hex_digits && options->key_type != KEYLESS_KEY_HEX) return "only key type hex has a number of digits";
    if (options->hex_digits != KEYLESS_ANY_DIGITS &&
        (options->hex_digits % 2 || options->hex_digits > KL_LONGEST_HEX_KEY))
        return "the number of hex digits must be even, and at most 8192";
    if (is_map && !keyless_value_type_name(options->value_type)) return "the value type is unknown";
    if (!is_map && options->value_type) return "only a map has a value type";
    if (options->value_dtype && !kl_dtype_suits(options->value_dtype, options->value_type))
        return "the values' dtype does not suit their type";
    if (!keyless_on_duplicate_name(options->on_duplicate)) return "the rule for repeated keys is unknown";
    if (options->on_duplicate == KEYLESS_DUPLICATE_SUM && (!is_map || kl_has_string_values(options->value_type)))
        return "only a map with numeric values can sum those of a repeated key";
    if (!(options->fp_rate >= 0x1p-64 && options->fp_rate <= 1)) return "the fp-rate must be from 2^-64 to 1";
    if (options->has_exclusions && options->kind != KEYLESS_FILTER) return "only a filter can exclude keys";
    if (options->kind == KEYLESS_FILTER && options->fp_rate == 1 && !options->has_exclusions)
        return "a filter with an fp-rate of 1 would call every key present; choose a lower rate, or exclude keys";
    if (options->is_mutable && (!is_map || kl_has_string_values(options->value_type)))
        return "only a map with numeric values can be mutable";
    if (options->is_mutable && options->fp_rate == 1)
        return "a mutable map with an fp-rate of 1 would let any key overwrite another's value; choose a lower rate";
    if (options->value_bits && !options->is_mutable)
        return "value bits are for a mutable map; other tables find the width themselves";
    if (options->value_bits > 64) return "the value bits must be from 1 to 64";
    if (options->value_type == KEYLESS_VALUE_FLOAT && options->value_bits % 64) return "a float cannot be narrowed";
    return find_bbhash_fault(options);
}

// Sums and values that are set later may need all 64 bits. The design picks the dtype for signed integers.
static keyless_dtype widen(const keyless_options *options) {
    const keyless_dtype dtype = options->value_dtype;
    if (!kl_dtype_suits(dtype, options->value_type)) return dtype; // which is refused later
    const bool is_unsigned = dtype >= KEYLESS_DTYPE_UINT8 && dtype <= KEYLESS_DTYPE_UINT64;
    return is_unsigned && options->value_type == KEYLESS_VALUE_UINT ? KEYLESS_DTYPE_UINT64 : KEYLESS_DTYPE_DEFAULT;
}

static void fill_defaults(keyless_options *options, uint64_t count) {
    const bool is_small = count <= SMALL_BUILD_RECORDS;
    if (!options->key_type) options->key_type = KEYLESS_KEY_TEXT;
    if (!options->value_type && options->kind == KEYLESS_MAP) options->value_type = KEYLESS_VALUE_UINT;
    if (options->fp_rate == 0) options->fp_rate = options->kind == KEYLESS_MPHF ? 1 : 0x1p-32;
    if (options->is_mutable || options->on_duplicate == KEYLESS_DUPLICATE_SUM) options->value_dtype = widen(options);
    if (options->is_mutable && !options->value_bits) options->value_bits = 64;
    if (options->method == KEYLESS_METHOD_BBHASH) { // the paper's choices
        if (options->gamma == 0) options->gamma = 2;
        if (!options->rank_interval) options->rank_interval = 512;
        if (!options->levels) options->levels = 25;
    }
    if (is_small) options->threads = 1;
    options->threads =
        (unsigned)kl_min(options->threads ? options->threads : keyless_available_threads(), KL_MOST_THREADS);
    if (!options->memory)
        options->memory = is_small ? SMALL_BUILD_MEMORY : kl_max(keyless_available_memory() / 2, LEAST_MEMORY);
}

keyless_status kl_copy_options(const keyless_options *given, keyless_options *options, keyless_error *error) {
    *options = (keyless_options){0};
    if (!given || given->size < offsetof(keyless_options, kind) + sizeof given->kind)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "options.size must be sizeof(keyless_options)");
    for (size_t i = sizeof *options; i < given->size; i++)
        if (((const uint8_t *)given)[i])
            return kl_error(error, KEYLESS_ERROR_ARGUMENT,
                            "an option is set that keyless " KEYLESS_VERSION " does not know");
    memcpy(options, given, kl_min(given->size, sizeof *options));
    options->size = sizeof *options;
    return KEYLESS_OK;
}

keyless_status kl_resolve_options(const keyless_options *given, uint64_t count, keyless_options *options,
                                  keyless_error *error) {
    const keyless_status status = kl_copy_options(given, options, error);
    if (status) return status;
    fill_defaults(options, count);
    const char *fault = find_fault(options);
    if (fault) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s", fault);
    if (options->memory < LEAST_MEMORY)
        return kl_error(error, KEYLESS_ERROR_MEMORY, "the memory budget is too small: a build needs at least 16 MiB");
    if (options->method &&
        !kl_method_serves(options->method, options->kind, options->is_mutable, options->has_exclusions))
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "method %s cannot build %s %s%s; leave the method at auto",
                        keyless_method_name(options->method), options->is_mutable ? "a mutable" : "kind",
                        keyless_kind_name(options->kind), options->has_exclusions ? " with exclusions" : "");
    return KEYLESS_OK;
}

unsigned kl_check_bits(const keyless_options *options) { return (unsigned)-ilogb(options->fp_rate); }

kl_shape kl_record_shape(const keyless_options *options) {
    const bool is_map = options->kind == KEYLESS_MAP;
    const bool is_ordered =
        options->on_duplicate == KEYLESS_DUPLICATE_FIRST || options->on_duplicate == KEYLESS_DUPLICATE_LAST;
    return kl_make_shape(!kl_signs_integers(options->key_type, options->kmer_length), is_map || options->has_exclusions,
                         is_map && is_ordered);
}
