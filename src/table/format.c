#include "read/format.h"

#include "os/error.h"
#include "os/parallel.h"
#include "read/bbhash.h"
#include "read/cascade.h"
#include "read/entropy.h"
#include "read/peel.h"
#include "read/ribbon.h"
#include "read/string_hash.h"
#include "read/sweep.h"

#include <inttypes.h>
#include <stdatomic.h>

const char *keyless_version(void) { return KEYLESS_VERSION; }

#define NAME_OF(constant, ...)                                                                                         \
    static const char *const names[] = {__VA_ARGS__};                                                                  \
    return (size_t)(constant) < sizeof names / sizeof *names ? names[constant] : NULL

const char *keyless_kind_name(keyless_kind kind) { NAME_OF(kind, NULL, "map", "filter", "mphf"); }

const char *keyless_key_type_name(keyless_key_type type) { NAME_OF(type, NULL, "text", "bytes", "int", "hex", "kmer"); }

const char *keyless_value_type_name(keyless_value_type type) {
    NAME_OF(type, NULL, "uint", "int", "float", "text", "bytes");
}

const char *keyless_dtype_name(keyless_dtype dtype) {
    NAME_OF(dtype, NULL, "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
            "float32", "float64", "text", "bytes");
}

bool kl_dtype_suits(keyless_dtype dtype, keyless_value_type type) {
    switch (type) {
    case KEYLESS_VALUE_UINT:
    case KEYLESS_VALUE_INT: return dtype >= KEYLESS_DTYPE_BOOL && dtype <= KEYLESS_DTYPE_UINT64;
    case KEYLESS_VALUE_FLOAT: return dtype >= KEYLESS_DTYPE_FLOAT16 && dtype <= KEYLESS_DTYPE_FLOAT64;
    case KEYLESS_VALUE_TEXT: return dtype == KEYLESS_DTYPE_TEXT;
    case KEYLESS_VALUE_BYTES: return dtype == KEYLESS_DTYPE_BYTES;
    default: return false;
    }
}

keyless_dtype kl_implied_dtype(const kl_header *header) {
    switch (header->value_type) {
    case KEYLESS_VALUE_UINT:
        return ((kl_u128)header->value_base + kl_low_mask(header->value_bits)) >> 63 ? KEYLESS_DTYPE_UINT64
                                                                                     : KEYLESS_DTYPE_INT64;
    case KEYLESS_VALUE_INT: return KEYLESS_DTYPE_INT64;
    case KEYLESS_VALUE_FLOAT: return KEYLESS_DTYPE_FLOAT64;
    case KEYLESS_VALUE_TEXT: return KEYLESS_DTYPE_TEXT;
    case KEYLESS_VALUE_BYTES: return KEYLESS_DTYPE_BYTES;
    default: return KEYLESS_DTYPE_DEFAULT;
    }
}

const char *keyless_on_duplicate_name(keyless_on_duplicate rule) { NAME_OF(rule, "error", "first", "last", "sum"); }

const kl_method_traits *kl_traits_of(keyless_method method) {
    enum { MPHF = 1 << KEYLESS_MPHF, MAP = 1 << KEYLESS_MAP, CELLS = MAP | 1 << KEYLESS_FILTER };
    static const kl_method_traits traits[] = {
        [KEYLESS_METHOD_SWEEP] = {"sweep", MPHF, false, kl_open_sweep},
        [KEYLESS_METHOD_SLOTS] = {"slots", CELLS, true, kl_open_sweep},
        [KEYLESS_METHOD_RIBBON] = {"ribbon", CELLS, false, kl_open_ribbon},
        [KEYLESS_METHOD_PEEL] = {"peel", CELLS, true, kl_open_peel},
        [KEYLESS_METHOD_BBHASH] = {"bbhash", MPHF, false, kl_open_bbhash},
        [KEYLESS_METHOD_ENTROPY] = {"entropy", MAP, false, kl_open_entropy},
        [KEYLESS_METHOD_CASCADE] = {"cascade", MAP, false, kl_open_cascade},
    };
    return method && (size_t)method < sizeof traits / sizeof *traits ? &traits[method] : NULL;
}

const char *keyless_method_name(keyless_method method) {
    const kl_method_traits *traits = kl_traits_of(method);
    return traits ? traits->name : method == KEYLESS_METHOD_AUTO ? "auto" : NULL;
}

bool kl_method_serves(keyless_method method, keyless_kind kind, bool is_mutable, bool has_exclusions) {
    if (has_exclusions) return method == KEYLESS_METHOD_ENTROPY && kind == KEYLESS_FILTER && !is_mutable;
    const kl_method_traits *traits = kl_traits_of(method);
    return traits && keyless_kind_name(kind) && traits->kinds >> kind & 1 &&
           (!is_mutable || (traits->can_be_mutable && kind == KEYLESS_MAP));
}

keyless_status kl_misfit_error(keyless_error *error, uint64_t value, keyless_value_type type, unsigned value_bits) {
    const bool is_negative = type == KEYLESS_VALUE_INT && value >> 63;
    return kl_error(error, KEYLESS_ERROR_RANGE,
                    "value %s%" PRIu64 " does not fit in the map's %u-bit %s; build with more value bits",
                    is_negative ? "-" : "", is_negative ? -value : value, value_bits, keyless_value_type_name(type));
}

bool keyless_has_magic(const void *buffer, size_t size) {
    return size >= KL_MAGIC_BYTES && memcmp(buffer, KL_MAGIC, KL_MAGIC_BYTES) == 0;
}

uint64_t kl_header_checksum(const kl_header *header) {
    return kl_checksum_portable(header, offsetof(kl_header, checksum), 0);
}

uint64_t kl_chunk_checksum(kl_isa isa, const uint8_t *chunk, size_t size, uint64_t index) {
    return KL_PICK_KERNEL(isa, kl_checksum)(chunk, size, index);
}

typedef struct image_sum {
    const uint8_t *bytes;
    uint64_t size;
    kl_isa isa;
    atomic_uint_fast64_t sum;
} image_sum;

static bool add_chunk(void *context, unsigned worker, uint64_t chunk) {
    (void)worker;
    image_sum *image = context;
    const uint64_t at = chunk * KL_CHUNK_BYTES;
    image->sum += kl_chunk_checksum(image->isa, image->bytes + at, kl_min(KL_CHUNK_BYTES, image->size - at), chunk);
    return true;
}

uint64_t kl_image_checksum(const uint8_t *image, uint64_t size) {
    enum { CHUNKS_PER_THREAD = 16 };
    image_sum sum = {image, size - KL_TRAILER_BYTES, kl_best_isa(), 0};
    const uint64_t chunks = kl_divide_up(sum.size, KL_CHUNK_BYTES), wanted = chunks / CHUNKS_PER_THREAD;
    kl_parallel_for(wanted > 1 ? (unsigned)kl_min(wanted, keyless_available_threads()) : 1, chunks, add_chunk, &sum);
    return sum.sum;
}
