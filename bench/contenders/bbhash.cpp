/* BBHash, from BooPHF.h, whose rank interval is fixed. By default it runs in its faster mode, which writes the keys
 * that are left after each level to a scratch file in the current folder. */
#include "contender.h"

#include <BooPHF.h>

#include <cstdio>
#include <sstream>
#include <vector>

#include <xxhash.h>

namespace {

constexpr double default_gamma = 2.0;

/* Fewer instructions than the library's own hasher, which is weak on structured keys. */
struct integer_hasher {
    uint64_t operator()(uint64_t key, uint64_t seed = 0) const {
        constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
        __uint128_t product = static_cast<__uint128_t>(key ^ seed) * multiplier;
        return (static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product)) * multiplier;
    }
};

using function = boomphf::mphf<uint64_t, integer_hasher>;

uint64_t hash_string(keyless_bytes key) { return XXH3_64bits(key.data, key.size); }

void *build_from(const uint64_t *keys, size_t n, const bench_settings *settings) {
    if (settings->rank_interval) {
        std::fputs("the rank interval of BooPHF.h cannot be set\n", stderr);
        return nullptr;
    }
    const double gamma = settings->gamma ? static_cast<double>(settings->gamma) : default_gamma;
    const bool scratch_files = !settings->no_spill;
    constexpr bool progress_bar = false;
    return new function(n, boomphf::range(keys, keys + n), static_cast<int>(settings->threads), gamma, scratch_files,
                        progress_bar);
}

void *build_integers(const bench_keys *keys, const bench_settings *settings) {
    return build_from(keys->integers, keys->count, settings);
}

/* The library would hash each string twice at every level. Hashing them once beforehand spares it that. */
void *build_strings(const bench_keys *keys, const bench_settings *settings) {
    std::vector<uint64_t> hashes;
    hashes.reserve(keys->count);
    for (size_t i = 0; i < keys->count; i++) hashes.push_back(hash_string(keys->strings[i]));
    return build_from(hashes.data(), hashes.size(), settings);
}

size_t size_bytes(void *table) {
    std::ostringstream saved;
    static_cast<function *>(table)->save(saved);
    return static_cast<size_t>(saved.tellp());
}

template <bench_sort sort> uint64_t loop(void *table, const bench_keys *keys) {
    uint64_t sum = 0;
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t key = sort == BENCH_INTEGERS ? keys->integers[i] : hash_string(keys->strings[i]);
        sum += static_cast<function *>(table)->lookup(key);
    }
    return sum;
}

void destroy(void *table) { delete static_cast<function *>(table); }

const bench_contender contenders[] = {
    {"bbhash", BENCH_INTEGERS, BENCH_BIJECTION, build_integers, size_bytes, loop<BENCH_INTEGERS>, nullptr, destroy,
     nullptr, nullptr},
    {"bbhash", BENCH_STRINGS, BENCH_BIJECTION, build_strings, size_bytes, loop<BENCH_STRINGS>, nullptr, destroy,
     nullptr, nullptr},
};

} // namespace

BENCH_CONTENDERS(contenders)
