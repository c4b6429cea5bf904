// The reader's hashing of strings and checksums, compiled for each instruction set.
#ifndef KL_TABLE_HASHING_H
#define KL_TABLE_HASHING_H

#include "os/isa.h"
#include "read/string_hash.h"

typedef void kl_sign_strings_fn(const keyless_bytes *strings, size_t n, uint64_t seed, kl_spread wanted, uint64_t *out);
KL_DECLARE_KERNEL(kl_sign_strings_fn, kl_sign_strings);

typedef uint64_t kl_checksum_fn(const void *data, size_t size, uint64_t seed);
KL_DECLARE_KERNEL(kl_checksum_fn, kl_checksum);

#endif
