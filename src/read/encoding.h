// The key types that are encoded as text: hex keys stand for their decoded bytes, and a k-mer for the lesser of itself
// and its reverse complement, at two bits per base. That is an integer up to 32 bases, and a string of 16 bytes beyond.
#ifndef KL_READ_ENCODING_H
#define KL_READ_ENCODING_H

#include "read/message.h"
#include "read/string_hash.h"
#include "read/vectors.h"

enum { KL_LONGEST_INTEGER_KMER = 32, KL_LONGEST_KMER = 64, KL_LONGEST_HEX_KEY = 8192 }; // in letters

static inline bool kl_is_encoded(keyless_key_type type) { return type == KEYLESS_KEY_HEX || type == KEYLESS_KEY_KMER; }

static inline bool kl_signs_integers(keyless_key_type type, unsigned kmer_length) {
    return type == KEYLESS_KEY_INT || (type == KEYLESS_KEY_KMER && kmer_length <= KL_LONGEST_INTEGER_KMER);
}

// Keys as they are signed: `words` if they are integers, else `strings`. A malformed one is arbitrary.
typedef struct kl_key_block {
    size_t count, malformed;
    bool is_valid[KL_SIGN_BLOCK];
    keyless_bytes strings[KL_SIGN_BLOCK];
    uint64_t words[2 * KL_SIGN_BLOCK];
} kl_key_block;

static inline size_t kl_count_windows(size_t letters, unsigned k) { return letters < k ? 0 : letters - k + 1; }

KL_INLINE bool kl_is_zero(kl_u8x16 lanes) {
#if defined(__AVX2__)
    return _mm_testz_si128((__m128i)lanes, (__m128i)lanes);
#else
    return !(kl_load(&lanes) | kl_load((const uint8_t *)&lanes + 8));
#endif
}

// ---- Hex ----

// Decodes 16 digits, and returns nonzero lanes where they are not digits.
KL_INLINE kl_u8x16 kl_decode_digits(const uint8_t *digits, uint8_t *out) {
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
static inline bool kl_decode_hex(keyless_bytes key, uint8_t *out) {
    uint8_t padded[16];
    const uint8_t *digits = (const uint8_t *)key.data;
    size_t size = key.size;
    if (size < sizeof padded) {
        memset(padded, '0', sizeof padded);
        if (size) memcpy(padded, digits, size);
        digits = padded;
        size = sizeof padded;
    }
    kl_u8x16 faults = kl_decode_digits(digits + size - 16, out + size / 2 - 8);
    for (size_t at = 0; at + 16 < size; at += 16) faults |= kl_decode_digits(digits + at, out + at / 2);
    return kl_is_zero(faults);
}

KL_INLINE bool kl_has_hex_length(size_t size, unsigned digits) {
    return digits ? size == digits : size % 2 == 0 && size <= KL_LONGEST_HEX_KEY;
}

static inline void kl_read_hex_keys(unsigned digits, const keyless_bytes *keys, size_t n, kl_key_block *block) {
    uint8_t *out = (uint8_t *)block->words, *const end = out + sizeof block->words - 8;
    size_t i = 0;
    for (; i < n; i++) {
        const bool is_sized = kl_has_hex_length(keys[i].size, digits);
        const size_t size = is_sized ? keys[i].size / 2 : 0;
        if (size > (size_t)(end - out)) break;
        block->is_valid[i] = is_sized && kl_decode_hex(keys[i], out);
        block->strings[i] = (keyless_bytes){out, size};
        out += size;
    }
    block->count = i;
}

// ---- K-mers ----

// A, C, G and T (or U) are 0 to 3, plus KL_IS_BASE.
enum { KL_IS_BASE = 4 };
static inline unsigned kl_base_code(uint8_t letter) {
    // clang-format off
    static const uint8_t codes[256] = {
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    //     A     C           G                                      T  U
        0, 4, 0, 5, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        0, 4, 0, 5, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 7};
    // clang-format on
    return codes[letter];
}

// The first base is the most significant. Returns whether all the letters are bases.
#define KL_DEFINE_ROLL(name, kmer_type)                                                                                \
    static inline bool name(unsigned k, const uint8_t *letters, size_t windows, uint8_t *kmers) {                      \
        const kmer_type mask = ~(kmer_type)0 >> (8 * sizeof(kmer_type) - 2 * (size_t)k);                               \
        kmer_type forward = 0, reverse = 0, bases[2 * KL_IS_BASE], complements[2 * KL_IS_BASE];                        \
        for (unsigned code = 0; code < 2 * KL_IS_BASE; code++) {                                                       \
            bases[code] = code % 4;                                                                                    \
            complements[code] = (3 - bases[code]) << (2 * k - 2);                                                      \
        }                                                                                                              \
        unsigned all_codes = KL_IS_BASE;                                                                               \
        for (size_t i = 0; i < windows + k - 1; i++) {                                                                 \
            const unsigned code = kl_base_code(letters[i]);                                                            \
            all_codes &= code;                                                                                         \
            forward = forward * 4 + bases[code];                                                                       \
            reverse = reverse >> 2 | complements[code];                                                                \
            if (i + 1 < k) continue;                                                                                   \
            const kmer_type canonical = (forward & mask) < reverse ? forward & mask : reverse;                         \
            memcpy(kmers + (i + 1 - k) * sizeof canonical, &canonical, sizeof canonical);                              \
        }                                                                                                              \
        return all_codes;                                                                                              \
    }

KL_DEFINE_ROLL(kl_roll_short_kmers, uint64_t)
KL_DEFINE_ROLL(kl_roll_long_kmers, kl_u128)

// Packs 16 bases with the first least significant, and marks the lanes of other letters in `faults`.
KL_INLINE uint64_t kl_pack_bases(const uint8_t *letters, kl_u8x16 *faults) {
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

// The same for the first and the last 16 of `count` letters, which give the low and the high half.
KL_INLINE uint64_t kl_pack_ends(const uint8_t *letters, unsigned count, kl_u8x16 *faults) {
#if defined(__AVX2__)
    // A letter's low four bits pick the base that it would have to be, and that base's code.
    const __m256i text = _mm256_loadu2_m128i((const __m128i *)(letters + count - 16), (const __m128i *)letters),
                  bases = _mm256_broadcastsi128_si256(
                      _mm_setr_epi8(0, 'a', 0, 'c', 't', 'u', 0, 'g', 0, 0, 0, 0, 0, 0, 0, 0)),
                  codes = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 0, 0, 1, 3, 3, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0));
    const __m256i wrong = _mm256_shuffle_epi8(bases, text) ^ (text | _mm256_set1_epi8(0x20));
    *faults |= (kl_u8x16)(_mm256_castsi256_si128(wrong) | _mm256_extracti128_si256(wrong, 1));
    const __m256i pairs = _mm256_maddubs_epi16(_mm256_shuffle_epi8(codes, text), _mm256_set1_epi16(0x0401)),
                  fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00100001)),
                  packed = _mm256_shuffle_epi8(fours, _mm256_set1_epi32(0x0c080400));
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_unpacklo_epi32(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1)));
#else
    return kl_pack_bases(letters, faults) | kl_pack_bases(letters + count - 16, faults) << 32;
#endif
}

KL_INLINE uint64_t kl_reverse_bases(uint64_t bases) {
    bases = __builtin_bswap64(bases);
    bases = (bases & 0x0f0f0f0f0f0f0f0f) << 4 | (bases >> 4 & 0x0f0f0f0f0f0f0f0f);
    return (bases & 0x3333333333333333) << 2 | (bases >> 2 & 0x3333333333333333);
}

// A packed k-mer as it is signed.
KL_INLINE uint64_t kl_canonical_kmer(uint64_t packed, unsigned k) {
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): k is at least 1
    return kl_min(packed, kl_reverse_bases(~packed) >> (64 - 2 * k));
}

// For up to 32 letters. Packed with the first least significant, a k-mer is the complement of its reverse complement.
KL_INLINE uint64_t kl_pack_letters(const uint8_t *letters, unsigned count, kl_u8x16 *faults) {
    uint8_t padded[16];
    if (count >= sizeof padded) {
        const uint64_t ends = kl_pack_ends(letters, count, faults);
        return (uint32_t)ends | ends >> 32 << 2 * (count - 16);
    }
    memcpy(memset(padded, 'A', sizeof padded), letters, count);
    return kl_pack_bases(padded, faults);
}

KL_INLINE bool kl_read_kmer(unsigned k, const uint8_t *letters, uint64_t *words, size_t i) {
    kl_u8x16 faults = {0};
    if (k <= KL_LONGEST_INTEGER_KMER) {
        const uint64_t packed = kl_pack_letters(letters, k, &faults);
        words[i] = kl_canonical_kmer(~packed & kl_low_mask(2 * k), k);
    } else {
        const uint64_t first = kl_pack_letters(letters, 32, &faults),
                       last = kl_pack_letters(letters + k - 32, 32, &faults);
        const kl_u128 forward = (kl_u128)kl_reverse_bases(first) << 2 * (k - 32) | kl_reverse_bases(last),
                      reverse = (kl_u128)~last << 2 * (k - 32) | ~first,
                      canonical = forward < reverse ? forward : reverse;
        memcpy(words + 2 * i, &canonical, sizeof canonical);
    }
    return kl_is_zero(faults);
}

static inline void kl_point_at_long_kmers(unsigned k, kl_key_block *block) {
    for (size_t i = 0; k > KL_LONGEST_INTEGER_KMER && i < block->count; i++)
        block->strings[i] = (keyless_bytes){block->words + 2 * i, sizeof(kl_u128)};
}

static inline void kl_read_kmer_keys(unsigned k, const keyless_bytes *keys, size_t n, kl_key_block *block) {
    static const uint8_t no_bases[KL_LONGEST_KMER] = {0};
    if (k >= 16 && k <= KL_LONGEST_INTEGER_KMER) { // the usual lengths, in two loops, of which the second takes vectors
        for (size_t i = 0; i < n; i++) {
            kl_u8x16 faults = {0};
            block->words[i] = kl_pack_letters(keys[i].size == k ? (const uint8_t *)keys[i].data : no_bases, k, &faults);
            block->is_valid[i] = kl_is_zero(faults);
        }
        for (size_t i = 0; i < n; i++) block->words[i] = kl_canonical_kmer(~block->words[i] & kl_low_mask(2 * k), k);
    } else {
        for (size_t i = 0; i < n; i++)
            block->is_valid[i] =
                kl_read_kmer(k, keys[i].size == k ? (const uint8_t *)keys[i].data : no_bases, block->words, i);
    }
    block->count = n;
    kl_point_at_long_kmers(k, block);
}

static inline void kl_count_malformed(kl_key_block *block) {
    size_t valid = 0;
    for (size_t i = 0; i < block->count; i++) valid += block->is_valid[i];
    block->malformed = block->count - valid;
}

// Fills the block from at least the first of n keys. Each must have `length` letters, which for hex may be 0: any.
static inline void kl_read_keys(keyless_key_type type, unsigned length, const keyless_bytes *keys, size_t n,
                                kl_key_block *block) {
    if (type == KEYLESS_KEY_HEX)
        kl_read_hex_keys(length, keys, kl_min(n, KL_SIGN_BLOCK), block);
    else
        kl_read_kmer_keys(length, keys, kl_min(n, KL_SIGN_BLOCK), block);
    kl_count_malformed(block);
}

// The same from the windows of k letters that start at `letters`.
static inline void kl_read_windows(unsigned k, const uint8_t *letters, size_t windows, kl_key_block *block) {
    block->count = kl_min(windows, KL_SIGN_BLOCK);
    const bool are_bases = (k <= KL_LONGEST_INTEGER_KMER ? kl_roll_short_kmers : kl_roll_long_kmers)(
        k, letters, block->count, (uint8_t *)block->words);
    kl_point_at_long_kmers(k, block);
    memset(block->is_valid, true, block->count);
    block->malformed = 0;
    if (are_bases) return;
    for (size_t i = 0, first_clean = 0; i < block->count + k - 1; i++) {
        if (!kl_base_code(letters[i])) first_clean = i + 1;
        if (i + 1 >= k) block->is_valid[i + 1 - k] = i + 1 - k >= first_clean;
    }
    kl_count_malformed(block);
}

// The same from packed k-mers.
static inline void kl_read_packed_kmers(unsigned k, const uint64_t *kmers, size_t n, kl_key_block *block) {
    const size_t count = block->count = kl_min(n, KL_SIGN_BLOCK);
    for (size_t i = 0; i < count; i++) block->words[i] = kl_canonical_kmer(kmers[i], k);
    for (size_t i = 0; i < count; i++) block->is_valid[i] = kmers[i] <= kl_low_mask(2 * k);
    kl_count_malformed(block);
}

// Signs one key, and returns false if it is malformed.
static inline bool kl_sign_encoded(const keyless_info *info, uint64_t salt, keyless_bytes key,
                                   kl_signature *signature) {
    uint64_t words[KL_LONGEST_HEX_KEY / 16];
    size_t size = sizeof(kl_u128);
    if (info->key_type == KEYLESS_KEY_HEX) {
        if (!kl_has_hex_length(key.size, info->hex_digits) || !kl_decode_hex(key, (uint8_t *)words)) return false;
        size = key.size / 2;
    } else if (!info->kmer_length || key.size != info->kmer_length ||
               !kl_read_kmer(info->kmer_length, (const uint8_t *)key.data, words, 0)) {
        return false;
    }
    *signature = kl_signs_integers(info->key_type, info->kmer_length) ? kl_sign_u64(words[0], salt)
                                                                      : kl_sign_bytes(words, size, info->seed);
    return true;
}

// ---- Telling a mistaken key from an absent one ----

static inline bool kl_is_all_of(keyless_bytes key, const char *letters) {
    for (const uint8_t *letter = (const uint8_t *)key.data; letter < (const uint8_t *)key.data + key.size; letter++)
        if (!*letter || !strchr(letters, *letter)) return false;
    return true;
}

// How many keys come before the first that keyless_check_keys refuses.
static inline size_t kl_count_well_formed(keyless_key_type type, unsigned length, const keyless_bytes *keys, size_t n) {
    kl_key_block block;
    for (size_t first = 0; first < n; first += block.count) {
        kl_read_keys(type, length, keys + first, n - first, &block);
        for (size_t i = 0; block.malformed && i < block.count; i++) {
            // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a block has at most the keys that it was given
            const keyless_bytes key = keys[first + i];
            if (block.is_valid[i]) continue;
            if (type == KEYLESS_KEY_HEX || key.size != length || !kl_is_all_of(key, "ACGTUNRYSWKMBDHVacgtunryswkmbdhv"))
                return first + i;
        }
    }
    return n;
}

// Whether the key has a byte for every two of the digits, and is not printable ASCII.
static inline bool kl_is_raw_digest(keyless_bytes key, unsigned digits) {
    const uint8_t *bytes = (const uint8_t *)key.data;
    if (key.size != digits / 2) return false;
    for (size_t i = 0; i < key.size; i++)
        if (bytes[i] < ' ' || bytes[i] > '~') return true;
    return false;
}

static inline keyless_status kl_malformed_error(keyless_error *error, keyless_key_type type, unsigned length,
                                                keyless_bytes key, uint64_t place) {
    if (!error) return KEYLESS_ERROR_KEY;
    const keyless_quoted shown = kl_quote(key);
    char digits[KL_DECIMAL_ROOM];
    keyless_error fault;
    kl_refuse(&fault, KEYLESS_ERROR_KEY, " is not ", length ? kl_decimal(length, digits) : "an even number of",
              type == KEYLESS_KEY_KMER ? " of the letters A, C, G and T" : " hex digits", length ? "" : ", up to 8192");
    kl_refuse(error, KEYLESS_ERROR_KEY, "key ", shown.text,
              type == KEYLESS_KEY_INT ? " is a string, and the table's keys are integers" : fault.message,
              type == KEYLESS_KEY_HEX && kl_is_raw_digest(key, length) ? "; if it is raw bytes, write them in hex"
                                                                       : "");
    memcpy(error->key, shown.text, sizeof error->key);
    error->places[0] = place;
    return KEYLESS_ERROR_KEY;
}

#endif
