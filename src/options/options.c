#include "options/options.h"

#include "options/columns.h"
#include "os/error.h"
#include "os/parallel.h"
#include "read/columns.h"
#include "read/methods.h"

#include <math.h>

#define LEAST_MEMORY (16 * KL_MIB)

// For up to this many records, one thread is fastest, and the build fits in SMALL_BUILD_MEMORY many times over.
enum { SMALL_BUILD_RECORDS = 1 << 16 };
#define SMALL_BUILD_MEMORY (256 * KL_MIB)

// Says which options do not go together, or returns NULL.
static const char *find_conflict(const keyless_options *options) {
    const bool is_map = options->kind == KEYLESS_MAP;
    if (!keyless_kind_name(options->kind)) return "the kind must be map, filter or mphf";
    if (options->key_type != KEYLESS_KEY_KMER && options->kmer_length) return "only key type kmer has a k-mer length";
    if (options->hex_digits && options->key_type != KEYLESS_KEY_HEX) return "only key type hex has a number of digits";
    if (!is_map && options->value_type) return "only a map has a value type";
    if (options->value_dtype && !kl_dtype_suits(options->value_dtype, options->value_type))
        return "the values' dtype does not suit their type";
    if (kl_is_time(options->value_dtype) && !(options->value_column_count && options->value_columns->dtype))
        return "dates and times need a value column that describes them";
    if (options->counts_records && (!is_map || options->value_type > KEYLESS_VALUE_INT))
        return "only a map with integer values can count records";
    if (options->counts_records && options->on_duplicate != KEYLESS_DUPLICATE_SUM)
        return "a map that counts records takes no other rule for repeated keys";
    if (options->on_duplicate == KEYLESS_DUPLICATE_SUM && (!is_map || kl_has_string_values(options->value_type)))
        return "only a map with numeric values can sum those of a repeated key";
    if (options->max_count && options->max_count < options->min_count)
        return "the greatest count is less than the least, so no key could be kept";
    if (options->has_exclusions && kl_judges_counts(options))
        return "a filter with exclusions takes no count limit or histogram";
    if (options->has_exclusions && options->kind != KEYLESS_FILTER) return "only a filter can exclude keys";
    if (options->kind == KEYLESS_FILTER && options->fp_rate == 1 && !options->has_exclusions)
        return "a filter with an fp-rate of 1 would call every key present; choose a lower rate, or exclude keys";
    if (options->is_mutable && (!is_map || kl_has_string_values(options->value_type)))
        return "only a map with numeric values can be mutable";
    if (options->is_mutable && options->fp_rate == 1)
        return "a mutable map with an fp-rate of 1 would let any key overwrite another's value; choose a lower rate";
    if (options->value_bits && !options->is_mutable)
        return "value bits are for a mutable map; other tables find the width themselves";
    if (options->value_type == KEYLESS_VALUE_FLOAT && options->value_bits % 64) return "a float cannot be narrowed";
    if (options->method != KEYLESS_METHOD_BBHASH && (options->gamma != 0 || options->rank_interval || options->levels))
        return "gamma, the rank interval and the levels are for method bbhash";
    return NULL;
}

// Sums and values that are set later may need all 64 bits. The design picks the dtype for signed integers.
static keyless_dtype widen(const keyless_options *options) {
    const keyless_dtype dtype = options->value_dtype;
    if (!kl_dtype_suits(dtype, options->value_type)) return dtype; // find_conflict will refuse it.
    if (dtype == KEYLESS_DTYPE_DURATION) return dtype;
    const bool is_unsigned = dtype >= KEYLESS_DTYPE_UINT8 && dtype <= KEYLESS_DTYPE_UINT64;
    return is_unsigned && options->value_type == KEYLESS_VALUE_UINT ? KEYLESS_DTYPE_UINT64 : KEYLESS_DTYPE_DEFAULT;
}

static void fill_defaults(keyless_options *options, uint64_t count) {
    const bool is_small = count <= SMALL_BUILD_RECORDS;
    if (!options->key_type) options->key_type = KEYLESS_KEY_TEXT;
    if (!options->value_type && options->kind == KEYLESS_MAP) options->value_type = KEYLESS_VALUE_UINT;
    if (options->fp_rate == 0) options->fp_rate = options->kind == KEYLESS_MPHF ? 1 : 0x1p-32;
    if (options->counts_records && !options->on_duplicate) options->on_duplicate = KEYLESS_DUPLICATE_SUM;
    if (options->kind == KEYLESS_MPHF && !options->on_duplicate && kl_judges_counts(options))
        options->on_duplicate = KEYLESS_DUPLICATE_FIRST;
    if (options->is_mutable || options->on_duplicate == KEYLESS_DUPLICATE_SUM) options->value_dtype = widen(options);
    if (options->is_mutable && !options->value_bits) options->value_bits = KL_DEFAULT_VALUE_BITS;
    if (options->method == KEYLESS_METHOD_BBHASH) {
        if (options->gamma == 0) options->gamma = KL_DEFAULT_GAMMA;
        if (!options->rank_interval) options->rank_interval = KL_DEFAULT_RANK_INTERVAL;
        if (!options->levels) options->levels = KL_DEFAULT_LEVELS;
    }
    if (is_small) options->threads = 1;
    if (!options->threads) options->threads = keyless_available_threads();
    options->threads = (unsigned)kl_min(options->threads, KL_MOST_THREADS);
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
    keyless_status status = kl_copy_options(given, options, error);
    if (!status) status = kl_resolve_columns(options, error);
    if (status) return status;
    fill_defaults(options, count);
    keyless_options typed = *options; // Users cannot type the value type row.
    if (typed.value_type == KEYLESS_VALUE_ROW) typed.value_type = KEYLESS_VALUE_DEFAULT;
    status = kl_check_limits(&typed, error);
    if (status) return status;
    const char *conflict = find_conflict(options);
    if (conflict) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s", conflict);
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
