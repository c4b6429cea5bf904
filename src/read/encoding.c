#include "read/encoding.h"

#include "os/error.h"
#include "read/vectors.h"

KL_INLINE bool is_zero(kl_u8x16 lanes) { return !(kl_load(&lanes) | kl_load((const uint8_t *)&lanes + 8)); }

// ---- Hex ----

// Decodes 16 digits, and returns nonzero lanes where they are not digits.
KL_INLINE kl_u8x16 decode_digits(const uint8_t *digits, uint8_t *out) {
    typedef uint16_t pairs __attribute__((vector_size(16)));
    typedef uint8_t bytes __attribute__((vector_size(8)));
    kl_u8x16 text;
    memcpy(&text, digits, sizeof text);
    const kl_u8x16 is_number = (kl_u8x16)(text - '0' <= 9), is_letter = (kl_u8x16)((text | 0x20) - 'a' <= 5);
    const pairs nibbles = (pairs)((text & 15) + (is_letter & 9));
    const bytes decoded = __builtin_convertvector((nibbles << 4 | nibbles >> 8) & 0xff, bytes);
    memcpy(out, &decoded, sizeof decoded);
    return ~(is_number | is_letter);
}

// Writes at least 8 bytes.
static bool decode_hex(keyless_bytes key, uint8_t *out) {
    uint8_t padded[16];
    const uint8_t *digits = key.data;
    size_t size = key.size;
    if (size < sizeof padded) {
        memset(padded, '0', sizeof padded);
        if (size) memcpy(padded, digits, size);
        digits = padded;
        size = sizeof padded;
    }
    kl_u8x16 faults = decode_digits(digits + size - 16, out + size / 2 - 8);
    for (size_t at = 0; at + 16 < size; at += 16) faults |= decode_digits(digits + at, out + at / 2);
    return is_zero(faults);
}

KL_INLINE bool has_hex_length(size_t size, unsigned digits) {
    return digits ? size == digits : size % 2 == 0 && size <= KL_LONGEST_HEX_KEY;
}

static void read_hex_keys(unsigned digits, const keyless_bytes *keys, size_t n, kl_key_block *block) {
    uint8_t *out = (uint8_t *)block->words, *const end = out + sizeof block->words - 8;
    size_t i = 0;
    for (; i < n; i++) {
        const bool is_sized = has_hex_length(keys[i].size, digits);
        const size_t size = is_sized ? keys[i].size / 2 : 0;
        if (size > (size_t)(end - out)) break;
        block->is_valid[i] = is_sized && decode_hex(keys[i], out);
        block->strings[i] = (keyless_bytes){out, size};
        out += size;
    }
    block->count = i;
}

// ---- K-mers ----

// A, C, G and T (or U) are 0 to 3, plus IS_BASE.
enum { IS_BASE = 4 };
static const uint8_t base_codes[256] = {
    ['A'] = 4, ['C'] = 5, ['G'] = 6, ['T'] = 7, ['U'] = 7, ['a'] = 4, ['c'] = 5, ['g'] = 6, ['t'] = 7, ['u'] = 7};

// The first base is the most significant.
#define DEFINE_ROLL(name, kmer_type)                                                                                   \
    static void name(unsigned k, const uint8_t *letters, size_t windows, uint8_t *kmers, bool *is_valid) {             \
        const kmer_type mask = ~(kmer_type)0 >> (8 * sizeof(kmer_type) - 2 * (size_t)k);                               \
        kmer_type forward = 0, reverse = 0, complements[4];                                                            \
        for (unsigned base = 0; base < 4; base++) complements[base] = (kmer_type)(3 - base) << (2 * k - 2);            \
        for (size_t i = 0, first_clean = 0; i < windows + k - 1; i++) {                                                \
            const unsigned code = base_codes[letters[i]];                                                              \
            if (KL_UNLIKELY(!(code & IS_BASE))) first_clean = i + 1;                                                   \
            forward = forward * 4 + code % 4;                                                                          \
            reverse = reverse >> 2 | complements[code % 4];                                                            \
            if (i + 1 < k) continue;                                                                                   \
            const kmer_type canonical = (forward & mask) < reverse ? forward & mask : reverse;                         \
            memcpy(kmers + (i + 1 - k) * sizeof canonical, &canonical, sizeof canonical);                              \
            is_valid[i + 1 - k] = i + 1 - k >= first_clean;                                                            \
        }                                                                                                              \
    }

DEFINE_ROLL(roll_short_kmers, uint64_t)
DEFINE_ROLL(roll_long_kmers, kl_u128)

// Packs 16 bases with the first least significant, and marks the lanes of other letters in `faults`.
KL_INLINE uint64_t pack_bases(const uint8_t *letters, kl_u8x16 *faults) {
    typedef uint64_t words __attribute__((vector_size(16)));
    kl_u8x16 text;
    memcpy(&text, letters, sizeof text);
    text |= 0x20;
    *faults |= ~(kl_u8x16)((text == 'a') | (text == 'c') | (text == 'g') | ((text | 1) == 'u'));
    words codes = ((words)text >> 1 ^ (words)text >> 2) & 0x0303030303030303;
    codes = (codes | codes >> 6) & 0x000f000f000f000f;
    codes = (codes | codes >> 12) & 0x000000ff000000ff;
    codes = (codes | codes >> 24) & 0xffff;
    return codes[0] | codes[1] << 16;
}

KL_INLINE uint64_t reverse_bases(uint64_t bases) {
    bases = __builtin_bswap64(bases);
    bases = (bases & 0x0f0f0f0f0f0f0f0f) << 4 | (bases >> 4 & 0x0f0f0f0f0f0f0f0f);
    return (bases & 0x3333333333333333) << 2 | (bases >> 2 & 0x3333333333333333);
}

// For up to 32 letters. Packed with the first least significant, a k-mer is the complement of its reverse complement.
KL_INLINE uint64_t pack_letters(const uint8_t *letters, unsigned count, kl_u8x16 *faults) {
    uint8_t padded[16];
    if (count >= sizeof padded)
        return pack_bases(letters, faults) | pack_bases(letters + count - 16, faults) << 2 * (count - 16);
    memcpy(memset(padded, 'A', sizeof padded), letters, count);
    return pack_bases(padded, faults);
}

KL_INLINE bool read_kmer(unsigned k, const uint8_t *letters, uint64_t *words, size_t i) {
    kl_u8x16 faults = {0};
    if (k <= KL_LONGEST_INTEGER_KMER) {
        const uint64_t packed = pack_letters(letters, k, &faults);
        words[i] = kl_min(reverse_bases(packed) >> (64 - 2 * k), ~packed & kl_low_mask(2 * k));
    } else {
        const uint64_t first = pack_letters(letters, 32, &faults), last = pack_letters(letters + k - 32, 32, &faults);
        const kl_u128 forward = (kl_u128)reverse_bases(first) << 2 * (k - 32) | reverse_bases(last),
                      reverse = (kl_u128)~last << 2 * (k - 32) | ~first,
                      canonical = forward < reverse ? forward : reverse;
        memcpy(words + 2 * i, &canonical, sizeof canonical);
    }
    return is_zero(faults);
}

static void point_at_long_kmers(unsigned k, kl_key_block *block) {
    for (size_t i = 0; k > KL_LONGEST_INTEGER_KMER && i < block->count; i++)
        block->strings[i] = (keyless_bytes){block->words + 2 * i, sizeof(kl_u128)};
}

static void read_kmer_keys(unsigned k, const keyless_bytes *keys, size_t n, kl_key_block *block) {
    static const uint8_t no_bases[KL_LONGEST_KMER];
    for (size_t i = 0; i < n; i++)
        block->is_valid[i] = read_kmer(k, keys[i].size == k ? keys[i].data : no_bases, block->words, i);
    block->count = n;
    point_at_long_kmers(k, block);
}

static void count_misspelled(kl_key_block *block) {
    size_t valid = 0;
    for (size_t i = 0; i < block->count; i++) valid += block->is_valid[i];
    block->malformed = block->count - valid;
}

void kl_read_keys(keyless_key_type type, unsigned length, const keyless_bytes *keys, size_t n, kl_key_block *block) {
    if (type == KEYLESS_KEY_HEX)
        read_hex_keys(length, keys, kl_min(n, KL_SIGN_BLOCK), block);
    else
        read_kmer_keys(length, keys, kl_min(n, KL_SIGN_BLOCK), block);
    count_misspelled(block);
}

void kl_read_windows(unsigned k, const uint8_t *letters, size_t windows, kl_key_block *block) {
    block->count = kl_min(windows, KL_SIGN_BLOCK);
    (k <= KL_LONGEST_INTEGER_KMER ? roll_short_kmers : roll_long_kmers)(k, letters, block->count,
                                                                        (uint8_t *)block->words, block->is_valid);
    point_at_long_kmers(k, block);
    count_misspelled(block);
}

// ---- Telling a mistaken key from an absent one ----

static bool is_all_of(keyless_bytes key, const char *letters) {
    for (const uint8_t *letter = key.data; letter < (const uint8_t *)key.data + key.size; letter++)
        if (!*letter || !strchr(letters, *letter)) return false;
    return true;
}

size_t kl_count_well_formed(keyless_key_type type, unsigned length, const keyless_bytes *keys, size_t n) {
    kl_key_block block;
    for (size_t first = 0; first < n; first += block.count) {
        kl_read_keys(type, length, keys + first, n - first, &block);
        for (size_t i = 0; block.malformed && i < block.count; i++) {
            const keyless_bytes key = keys[first + i];
            if (block.is_valid[i]) continue;
            if (type == KEYLESS_KEY_HEX || key.size != length || !is_all_of(key, "ACGTUNRYSWKMBDHVacgtunryswkmbdhv"))
                return first + i;
        }
    }
    return n;
}

keyless_status kl_malformed_error(keyless_error *error, keyless_key_type type, unsigned length, keyless_bytes key,
                                  uint64_t place) {
    const kl_quoted shown = kl_quote(key);
    if (type == KEYLESS_KEY_INT)
        kl_error(error, KEYLESS_ERROR_KEY, "key %s is a string, and the table's keys are integers", shown.text);
    else if (type == KEYLESS_KEY_KMER)
        kl_error(error, KEYLESS_ERROR_KEY, "key %s is not %u of the letters A, C, G and T", shown.text, length);
    else if (length)
        kl_error(error, KEYLESS_ERROR_KEY, "key %s is not %u hex digits", shown.text, length);
    else
        kl_error(error, KEYLESS_ERROR_KEY, "key %s is not an even number of hex digits, up to %d", shown.text,
                 KL_LONGEST_HEX_KEY);
    if (error) {
        memcpy(error->key, shown.text, sizeof error->key);
        error->places[0] = place;
    }
    return KEYLESS_ERROR_KEY;
}

size_t kl_encode_key(keyless_key_type type, unsigned k, keyless_bytes key, char *letters, size_t size) {
    const uint8_t *bytes = key.data;
    const size_t count = kl_min(type == KEYLESS_KEY_HEX ? 2 * key.size : k, size);
    for (size_t i = 0; i < count; i++) {
        if (type == KEYLESS_KEY_HEX)
            letters[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
        else
            letters[i] = "ACGT"[bytes[(k - 1 - i) / 4] >> (k - 1 - i) % 4 * 2 & 3];
    }
    return count;
}
