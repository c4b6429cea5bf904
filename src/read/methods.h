// The registry of the methods that can be read. reader.h says what each must define.
#ifndef KL_READ_METHODS_H
#define KL_READ_METHODS_H

#include "read/bbhash.h"
#include "read/cascade.h"
#include "read/entropy.h"
#include "read/peel.h"
#include "read/ribbon.h"
#include "read/split.h"
#include "read/sweep.h"

enum {
    KL_MAPS = 1 << KEYLESS_MAP,
    KL_FILTERS = 1 << KEYLESS_FILTER,
    KL_MPHFS = 1 << KEYLESS_MPHF,
    KL_MUTABLE_MAPS = 1
};

// Each line has the method's constant, its name, what it can build, and how to find a mutable map's value.
#define KL_METHODS(M, X)                                                                                               \
    M(X, SWEEP, sweep, KL_MPHFS, kl_no_field)                                                                          \
    M(X, SLOTS, slots, KL_MAPS | KL_FILTERS | KL_MUTABLE_MAPS, kl_slots_find_field)                                    \
    M(X, RIBBON, ribbon, KL_MAPS | KL_FILTERS, kl_no_field)                                                            \
    M(X, PEEL, peel, KL_MAPS | KL_FILTERS | KL_MUTABLE_MAPS, kl_peel_find_field)                                       \
    M(X, BBHASH, bbhash, KL_MPHFS, kl_no_field)                                                                        \
    M(X, ENTROPY, entropy, KL_MAPS, kl_no_field)                                                                       \
    M(X, CASCADE, cascade, KL_MAPS, kl_no_field)                                                                       \
    M(X, SPLIT, split, KL_MPHFS, kl_no_field)

// These call X(METHOD, name, kinds, find_field) for each method, and X(variant, calls, METHOD, name) for each variant.
#define KL_EACH_METHOD(X) KL_METHODS(KL_ONE_METHOD, X)
#define KL_EACH_VARIANT(X) KL_METHODS(KL_VARIANTS_OF, X)
#define KL_ONE_METHOD(X, ...) X(__VA_ARGS__)
#define KL_VARIANTS_OF(X, METHOD, name, ...) KL_##METHOD##_VARIANTS(X, METHOD, name)

// A program that includes the inline reader may define this, to leave out the code of other methods.
#ifndef KEYLESS_METHODS
#define KEYLESS_METHODS (~0u)
#endif
#define KL_READS(METHOD) ((KEYLESS_METHODS) >> KEYLESS_METHOD_##METHOD & 1)

// A path is a method and one of its variants, as one number. Path 0 calls every key absent.
// KL_UPDATED_PATH looks among a table's changes, and then follows the path of its base.
enum { KL_MOST_VARIANTS = 8, KL_UPDATED_PATH = 31 * KL_MOST_VARIANTS };
#define KL_PATH(METHOD, variant) (KEYLESS_METHOD_##METHOD * KL_MOST_VARIANTS + (variant))
#define KL_HAS_PATH(METHOD, variant) (KL_READS(METHOD) && (!KL_SMALL || (variant) == 0))

static inline kl_field kl_no_field(const kl_reader *reader, kl_signature signature) {
    (void)reader, (void)signature;
    return (kl_field){NULL, 0};
}

static inline bool kl_method_serves(unsigned method, unsigned kind, bool is_mutable, bool has_exclusions) {
    if (has_exclusions) return method == KEYLESS_METHOD_ENTROPY && kind == KEYLESS_FILTER && !is_mutable;
    if (kind < KEYLESS_MAP || kind > KEYLESS_MPHF || (is_mutable && kind != KEYLESS_MAP)) return false;
    const unsigned wanted = is_mutable ? (unsigned)KL_MUTABLE_MAPS : 1u << kind;
#define KL_CHECK_KINDS(METHOD, name, kinds, ...)                                                                       \
    if (method == KEYLESS_METHOD_##METHOD) return (kinds) & wanted;
    KL_EACH_METHOD(KL_CHECK_KINDS)
    return false;
}

#endif
