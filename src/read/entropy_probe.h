// Reading one of an `entropy` table's ribbons, for kernels. The signature is the ribbon's own.
#ifndef KL_READ_ENTROPY_PROBE_H
#define KL_READ_ENTROPY_PROBE_H

#include "read/entropy.h"
#include "read/ribbon_product.h"

KL_INLINE const uint8_t *kl_entropy_start(const kl_ribbon *ribbon, unsigned bits, kl_signature signature) {
    return kl_ribbon_start(ribbon, KL_ENTROPY_ENTRY_BYTES, kl_ribbon_group_bytes(bits), signature.high);
}

// The 1 to 64 bits that were stored for the key, from its coefficients and check word. A filter stores 0.
KL_INLINE uint64_t kl_entropy_unmask(const uint8_t *start, unsigned bits, uint64_t coefficients, uint64_t check_word) {
    const uint64_t product = kl_ribbon_product_up_to(bits, start, kl_ribbon_group_bytes(bits), coefficients);
    return (product ^ check_word) & UINT64_MAX >> (-bits & 63);
}

KL_INLINE uint64_t kl_entropy_read(const uint8_t *start, unsigned bits, kl_signature signature) {
    return kl_entropy_unmask(start, bits, kl_ribbon_coefficients(signature), kl_check_word(signature));
}

#endif
