#include "records/merge.h"

#include "options/options.h"

#include <math.h>

// Floats are cut to multiples of 2^-FRACTION_BITS of the key's largest term and added as integers, in any order.
// That leaves room for 2^44 terms.
enum { FRACTION_BITS = 82 };

#define SIGN_BIT ((uint64_t)1 << 63)

// Marks the count of a key that KEYLESS_DUPLICATE_DROP leaves out.
#define DROPPED ((uint64_t)1 << 63)

void kl_merger_init(kl_merger *merger, const keyless_options *options, kl_gathering gathering, kl_shape shape,
                    size_t capacity, size_t expected, kl_arena *arena) {
    const bool merges = gathering == KL_MERGES;
    *merger = (kl_merger){options, gathering, merges ? kl_record_shape(options) : shape, .part.shape = shape,
                          .capacity = capacity};
    if (merges && merger->incoming.words == 1) {
        kl_counters_init(&merger->counters, capacity, expected, arena);
        merger->part.records = (uint64_t *)merger->counters.slots;
        return;
    }
    merger->part.records = kl_carve(arena, (capacity + 1) * shape.words, sizeof(uint64_t));
    if (gathering == KL_COLLECTS) return;
    merger->salt = kl_secret_salt();
    merger->slot_count = 2 * capacity + 1;
    merger->slots = kl_carve(arena, merger->slot_count, sizeof *merger->slots);
    if (merger->slots) memset(merger->slots, 0, merger->slot_count * sizeof *merger->slots);
    if (!merges) return;
    if (options->counts_records || kl_judges_counts(options) || options->on_duplicate == KEYLESS_DUPLICATE_DROP)
        merger->counts = kl_carve(arena, capacity, sizeof *merger->counts);
    if (options->on_duplicate == KEYLESS_DUPLICATE_SUM && !options->counts_records)
        merger->sums = kl_carve(arena, capacity, sizeof *merger->sums);
}

static void blame(kl_merger *merger, keyless_status fault, kl_signature signature) {
    if (!merger->fault || kl_compare_signatures(signature, merger->culprit) < 0) merger->culprit = signature;
    merger->fault = fault;
}

KL_INLINE size_t home_of(const kl_merger *merger, kl_signature signature) {
    return kl_mulhi(kl_remix(signature, merger->salt), merger->slot_count);
}

KL_INLINE uint64_t *record_in(const kl_merger *merger, const uint32_t *slot) {
    return merger->part.records + (size_t)(*slot - 1) * merger->part.shape.words;
}

KL_INLINE uint32_t *find_slot(const kl_merger *merger, kl_signature signature) {
    uint32_t *slot = merger->slots + home_of(merger, signature);
    while (*slot && !kl_same_signature(kl_record_signature(record_in(merger, slot), merger->part.shape), signature))
        slot = slot + 1 < merger->slots + merger->slot_count ? slot + 1 : merger->slots;
    return slot;
}

static double as_float(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// The term of greatest magnitude, or a NaN if the sum is one.
static uint64_t leading_term(uint64_t a, uint64_t b) {
    if (isinf(as_float(a)) && a == (b ^ SIGN_BIT)) return UINT64_C(0x7ff8) << 48;
    if (isnan(as_float(a)) || isnan(as_float(b))) return UINT64_C(0x7ff8) << 48;
    return (a << 1) == (b << 1) ? a & b : (a << 1) > (b << 1) ? a : b;
}

static void merge_pair(kl_merger *merger, const uint32_t *slot, const uint64_t *record) {
    const keyless_options *options = merger->options;
    const kl_shape shape = merger->incoming;
    uint64_t *kept = record_in(merger, slot);
    const unsigned value = kl_value_word(shape), place = kl_place_word(shape);
    if (merger->counts) merger->counts[*slot - 1]++;
    if (options->on_duplicate == KEYLESS_DUPLICATE_ERROR) {
        if (options->kind == KEYLESS_MPHF || kl_record_value(kept, shape) != kl_record_value(record, shape))
            blame(merger, KEYLESS_ERROR_DUPLICATE, kl_record_signature(record, shape));
    } else if (options->on_duplicate == KEYLESS_DUPLICATE_SUM) {
        if (options->value_type == KEYLESS_VALUE_FLOAT) kept[value] = leading_term(kept[value], record[value]);
    } else if (options->has_exclusions) {
        kept[value] = options->on_duplicate == KEYLESS_DUPLICATE_FIRST ? kept[value] | record[value]
                                                                       : kept[value] & record[value];
    } else if (options->on_duplicate == KEYLESS_DUPLICATE_DROP) {
        if (merger->counts && kl_record_value(kept, shape) != kl_record_value(record, shape))
            merger->counts[*slot - 1] |= DROPPED;
    } else if (shape.has_place) {
        const bool earlier = record[place] < kept[place];
        if (record[place] == kept[place]) {
            merger->has_ties |= record[value] != kept[value];
        } else if (earlier == (options->on_duplicate == KEYLESS_DUPLICATE_FIRST)) {
            kl_copy_record(kept, record, shape.words);
        }
    }
}

bool kl_merge_records(void *context, const uint64_t *records, size_t count) {
    enum { AHEAD = 16 };
    kl_merger *merger = context;
    kl_part *part = &merger->part;
    const kl_shape shape = merger->incoming;
    if (merger->counters.slots) {
        if (!kl_count_signatures(&merger->counters, records, count)) merger->fault = KEYLESS_ERROR_LIMIT;
        return !merger->fault;
    }
    if (!merger->slots) {
        if (part->count + count > merger->capacity) merger->fault = KEYLESS_ERROR_LIMIT;
        if (merger->fault) return false;
        memcpy(part->records + part->count * shape.words, records, count * shape.words * sizeof *records);
        part->count += count;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t *record = records + i * shape.words;
        if (i + AHEAD < count)
            __builtin_prefetch(merger->slots +
                               home_of(merger, kl_record_signature(record + (size_t)AHEAD * shape.words, shape)));
        uint32_t *slot = find_slot(merger, kl_record_signature(record, shape));
        if (*slot && merger->gathering == KL_MERGES) {
            merge_pair(merger, slot, record);
        } else if (!*slot && part->count < merger->capacity) {
            if (merger->sums) merger->sums[part->count] = 0;
            if (merger->counts) merger->counts[part->count] = 1;
            *slot = (uint32_t)++part->count;
            kl_copy_record(record_in(merger, slot), record, shape.words);
        } else {
            merger->fault = KEYLESS_ERROR_LIMIT;
            return false;
        }
    }
    return true;
}

bool kl_check_ties(void *context, const uint64_t *records, size_t count) {
    kl_merger *merger = context;
    const kl_shape shape = merger->part.shape;
    const unsigned value = kl_value_word(shape), place = kl_place_word(shape);
    for (const uint64_t *record = records; record < records + count * shape.words; record += shape.words) {
        const kl_signature signature = kl_record_signature(record, shape);
        const uint32_t *slot = find_slot(merger, signature);
        const uint64_t *kept = *slot ? record_in(merger, slot) : record;
        if (record[place] == kept[place] && record[value] != kept[value])
            blame(merger, KEYLESS_ERROR_DUPLICATE, signature);
    }
    return true;
}

static bool is_scalable(double leading) { return isfinite(leading) && leading != 0; }

bool kl_sum_records(void *context, const uint64_t *records, size_t count) {
    kl_merger *merger = context;
    const kl_shape shape = merger->part.shape;
    const keyless_value_type type = merger->options->value_type;
    for (const uint64_t *record = records; record < records + count * shape.words; record += shape.words) {
        const uint32_t *slot = find_slot(merger, kl_record_signature(record, shape));
        if (!*slot) continue; // the source has changed since the merging pass, which the end of this one reports
        const uint64_t value = kl_record_value(record, shape);
        kl_i128 *sum = merger->sums + (*slot - 1);
        if (type != KEYLESS_VALUE_FLOAT) {
            *sum += type == KEYLESS_VALUE_INT ? (kl_i128)(int64_t)value : (kl_i128)value;
            continue;
        }
        const double leading = as_float(kl_record_value(record_in(merger, slot), shape));
        if (is_scalable(leading)) *sum += (kl_i128)ldexp(as_float(value), FRACTION_BITS - ilogb(leading));
    }
    return true;
}

void kl_finish_sums(kl_merger *merger) {
    const kl_shape shape = merger->part.shape;
    const keyless_value_type type = merger->options->value_type;
    for (size_t i = 0; i < merger->part.count; i++) {
        uint64_t *record = merger->part.records + i * shape.words, *value = record + kl_value_word(shape);
        const kl_i128 sum = merger->sums[i];
        bool fits = true;
        if (type != KEYLESS_VALUE_FLOAT) {
            *value = (uint64_t)sum;
            fits = sum == (type == KEYLESS_VALUE_INT ? (kl_i128)(int64_t)*value : (kl_i128)*value);
        } else if (is_scalable(as_float(*value))) {
            const double total = ldexp((double)sum, ilogb(as_float(*value)) - FRACTION_BITS);
            memcpy(value, &total, sizeof total);
            fits = isfinite(total);
        }
        if (!fits) blame(merger, KEYLESS_ERROR_RANGE, kl_record_signature(record, shape));
    }
}

// ---- Keeping keys by their counts ----

enum { COMMON_COUNTS = 256 };

typedef struct sieve {
    uint64_t least, span; // of the counts that pass
    kl_histogram *histogram;
    size_t common[COMMON_COUNTS]; // the bars that most keys go to, which need no lock here
} sieve;

KL_INLINE bool passes(sieve *self, uint64_t count) {
    if (KL_LIKELY(count < COMMON_COUNTS)) {
        if (self->histogram) self->common[count]++;
    } else if (self->histogram) {
        kl_add_bar(self->histogram, (kl_bar){count, 1});
    }
    return count - self->least <= self->span;
}

// The records take the place of the counters, and are no wider.
static void sift_counters(kl_merger *merger, sieve *by) {
    const kl_counter *slots = merger->counters.slots, *const end = slots + merger->counters.slot_count;
    const bool refuses_repeats = merger->options->kind == KEYLESS_MPHF && !merger->options->on_duplicate;
    const size_t words = merger->part.shape.words;
    uint64_t *out = merger->part.records;
    for (; slots < end; slots++) {
        const kl_counter slot = *slots;
        if (refuses_repeats && slot.count > 1)
            blame(merger, KEYLESS_ERROR_DUPLICATE, (kl_signature){slot.signature, 0});
        memcpy(out, &slot, sizeof slot);
        out += words * passes(by, slot.count);
    }
    merger->part.count = (size_t)(out - merger->part.records) / words;
}

static void sift_records(kl_merger *merger, sieve *by) {
    kl_part *part = &merger->part;
    size_t kept = 0;
    for (size_t i = 0; i < part->count; i++) {
        uint64_t *record = part->records + i * part->shape.words;
        const uint64_t count = merger->counts[i] & ~DROPPED;
        if (merger->options->counts_records) record[kl_value_word(part->shape)] = count;
        kl_copy_record(part->records + kept * part->shape.words, record, part->shape.words);
        kept += passes(by, count) && count == merger->counts[i];
    }
    part->count = kept;
}

size_t kl_finish_merging(kl_merger *merger, kl_histogram *histogram) {
    const keyless_options *options = merger->options;
    const size_t keys = merger->counters.keys + merger->part.count;
    if (!merger->counters.slots && !merger->counts) return keys;
    const uint64_t least = kl_max(options->min_count, 1);
    sieve by = {least, (options->max_count ? options->max_count : UINT64_MAX) - least, histogram, {0}};
    (merger->counts ? sift_records : sift_counters)(merger, &by);
    for (uint64_t count = 1; histogram && count < COMMON_COUNTS; count++)
        if (by.common[count]) kl_add_bar(histogram, (kl_bar){count, by.common[count]});
    return keys;
}
