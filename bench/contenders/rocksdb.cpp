/* RocksDB's Ribbon filter alone, with no database or file around it. The public FilterPolicy hands out the builder and
 * the reader, but its header only names their classes. */
#include "contender.h"

#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <memory>

/* The virtual functions of those classes, in the order that they have in the one release that `accepts` allows. */
namespace rocksdb {

class FilterBitsBuilder {
  public:
    virtual ~FilterBitsBuilder() = default;
    virtual void add(const Slice &key) = 0;
    virtual size_t keys_added() = 0;
    virtual Slice finish(std::unique_ptr<const char[]> *owner) = 0;
    virtual Slice finish_with_status(std::unique_ptr<const char[]> *owner, Status *status) = 0;
    virtual Status verify(const Slice &filter) = 0;
    virtual size_t keys_in(size_t bytes) = 0;
    virtual size_t bytes_for(size_t keys) = 0;
    virtual double fp_rate(size_t keys, size_t bytes) = 0;
};

class FilterBitsReader {
  public:
    virtual ~FilterBitsReader() = default;
    virtual bool contains(const Slice &key) = 0;
    virtual void contains_many(int count, Slice **keys, bool *found) = 0;
};

} // namespace rocksdb

namespace {

/* The most that the reader takes in one call. */
constexpr size_t batch_keys = 32;

struct filter {
    std::unique_ptr<const char[]> owner;
    rocksdb::Slice bytes;
    std::unique_ptr<rocksdb::FilterBitsReader> reader;
};

struct workshop {
    rocksdb::BlockBasedTableOptions options;
    std::unique_ptr<rocksdb::FilterBitsBuilder> builder;

    explicit workshop(double bloom_bits) {
        constexpr int never_bloom = -1;
        options.filter_policy.reset(rocksdb::NewRibbonFilterPolicy(bloom_bits, never_bloom));
        builder.reset(options.filter_policy->GetBuilderWithContext(rocksdb::FilterBuildingContext(options)));
    }
};

/* The policy takes the bits per key of a Bloom filter with the same rate. This finds the fewest for 2^-check_bits. */
double bloom_bits_for(size_t check_bits) {
    constexpr size_t keys = 1000000;
    const double rate = std::ldexp(1.0001, -static_cast<int>(check_bits));
    double low = 1;
    double high = 100;
    while (high - low > 0.0005) {
        const double middle = (low + high) / 2;
        const workshop trial(middle);
        (trial.builder->fp_rate(keys, trial.builder->bytes_for(keys)) <= rate ? high : low) = middle;
    }
    return high;
}

/* Found by `accepts`, so that the search is not timed. */
double bloom_bits;

bool accepts(const bench_settings *settings) {
    if (ROCKSDB_MAJOR * 100 + ROCKSDB_MINOR != 708) {
        std::fputs("This contender needs RocksDB 7.8. Leave it out with --peers.\n", stderr);
        return false;
    }
    if (settings->check_bits > 32) return false;
    bloom_bits = bloom_bits_for(settings->check_bits);
    return true;
}

template <bench_sort sort> rocksdb::Slice key_at(const bench_keys &keys, size_t i) {
    if (sort == BENCH_INTEGERS) return {reinterpret_cast<const char *>(&keys.integers[i]), sizeof(uint64_t)};
    return {static_cast<const char *>(keys.strings[i].data), keys.strings[i].size};
}

/* The builder may fall back to a Bloom filter, which the fifth byte from the end would show. */
bool is_ribbon(const rocksdb::Slice &bytes) {
    return bytes.size() > 5 && static_cast<signed char>(bytes[bytes.size() - 5]) == -2;
}

template <bench_sort sort> void *build(const bench_keys *keys, const bench_settings * /*settings*/) {
    const workshop shop(bloom_bits);
    for (size_t i = 0; i < keys->count; i++) shop.builder->add(key_at<sort>(*keys, i));
    auto table = std::make_unique<filter>();
    table->bytes = shop.builder->finish(&table->owner);
    if (!is_ribbon(table->bytes)) return nullptr;
    table->reader.reset(shop.options.filter_policy->GetFilterBitsReader(table->bytes));
    return table.release();
}

size_t size_bytes(void *table) { return static_cast<filter *>(table)->bytes.size(); }

template <bench_sort sort> uint64_t loop(void *table, const bench_keys *keys) {
    rocksdb::FilterBitsReader &reader = *static_cast<filter *>(table)->reader;
    const bench_keys queries = *keys;
    uint64_t sum = 0;
    for (size_t i = 0; i < queries.count; i++) sum += reader.contains(key_at<sort>(queries, i));
    return sum;
}

template <bench_sort sort> void batch(void *table, const bench_keys *keys, uint64_t *answers) {
    std::array<rocksdb::Slice, batch_keys> slices;
    std::array<rocksdb::Slice *, batch_keys> pointers{};
    for (size_t i = 0; i < batch_keys; i++) pointers[i] = &slices[i];
    for (size_t first = 0; first < keys->count; first += batch_keys) {
        const size_t count = std::min(batch_keys, keys->count - first);
        for (size_t i = 0; i < count; i++) slices[i] = key_at<sort>(*keys, first + i);
        static_cast<filter *>(table)->reader->contains_many(static_cast<int>(count), pointers.data(),
                                                            reinterpret_cast<bool *>(answers) + first);
    }
}

void destroy(void *table) { delete static_cast<filter *>(table); }

template <bench_sort sort>
constexpr bench_contender ribbon{"rocksdb-ribbon", sort,        BENCH_MEMBERSHIP, build<sort>, size_bytes,
                                 loop<sort>,       batch<sort>, destroy,          accepts,     nullptr};

const bench_contender contenders[] = {ribbon<BENCH_INTEGERS>, ribbon<BENCH_STRINGS>};

} // namespace

BENCH_CONTENDERS(contenders)
