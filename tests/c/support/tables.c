#include "tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void assert_failure(keyless_status status, const keyless_error *error, keyless_status expected) {
    REQUIRE(status == expected, "status %d, not %d: %s", status, expected, status ? error->message : "no failure");
    assert_int_equal(error->status, expected);
    assert_in_range(strnlen(error->message, sizeof error->message), 1, sizeof error->message - 1);
    assert_null(strchr(error->message, '\n'));
}

void assert_mentions(const char *text, const char *part) {
    REQUIRE(strstr(text, part), "'%s' does not mention '%s'", text, part);
}

keyless_status try_build(const keyless_options *options, const records *set, keyless_table **table,
                         keyless_error *error) {
    if (set->excluded) {
        feed input = {.set = set};
        keyless_source source = source_of(&input, true);
        return keyless_build(options, &source, &(keyless_output){.table = table}, error);
    }
    if (set->strings || set->frame)
        return try_stream(options, &(feed){.set = set}, &(keyless_output){.table = table}, error);
    if (set->keys_u64) return keyless_build_u64(options, set->keys_u64, set->values, set->count, table, error);
    return keyless_build_bytes(options, set->keys_bytes, set->values, set->count, table, error);
}

keyless_table *build(const keyless_options *options, const records *set) {
    keyless_table *table = NULL;
    ASSERT_OK(try_build(options, set, &table, &error));
    return table;
}

keyless_table *build_from_source(const keyless_options *options, keyless_source source) {
    keyless_table *table = NULL;
    ASSERT_OK(keyless_build(options, &source, &(keyless_output){.table = &table}, &error));
    return table;
}

keyless_status try_stream(const keyless_options *options, feed *input, keyless_output *output, keyless_error *error) {
    keyless_builder *builder = NULL;
    keyless_status status = keyless_builder_new(options, &builder, error);
    if (status != KEYLESS_OK) return status;
    status = read_feed(input, builder, error);
    if (status == KEYLESS_OK) status = keyless_builder_finish(builder, output, error);
    keyless_builder_free(builder);
    return status;
}

sample make_sample(const keyless_options *options, size_t count) {
    sample subject = {.set = make_records(options, 0, count)};
    subject.table = build(options, &subject.set);
    return subject;
}

keyless_table *build_portable(const keyless_options *options, const records *set) {
    char before[32];
    const char *chosen = getenv("KEYLESS_CPU");
    snprintf(before, sizeof before, "%s", chosen ? chosen : "");
    assert_int_equal(setenv("KEYLESS_CPU", "portable", true), 0);
    keyless_table *table = build(options, set);
    assert_int_equal(setenv("KEYLESS_CPU", before, true), 0);
    return table;
}

sample make_portable_sample(const keyless_options *options, size_t count) {
    sample subject = {.set = make_records(options, 0, count)};
    subject.table = build_portable(options, &subject.set);
    return subject;
}

sample make_full_sample(const keyless_options *given, size_t count) {
    keyless_options options = *given;
    sample built = {.set = make_records(&options, 0, count)};
    records texts = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, 0, count);
    for (size_t i = 0; i < count; i++) set_record(&texts, i, i % 5, 0);
    if (options.kind == KEYLESS_MAP && !options.is_mutable) {
        options.value_type = KEYLESS_VALUE_TEXT;
        built.set.strings = texts.keys_bytes;
    }
    built.table = build(&options, &built.set);
    built.set.strings = NULL;
    free_records(&texts);
    return built;
}

void free_sample(sample *subject) {
    keyless_free(subject->table);
    free_records(&subject->set);
}

keyless_status try_set(keyless_table *table, const records *keys, size_t i, uint64_t value, keyless_error *error) {
    if (keys->keys_u64) return keyless_set_u64(table, keys->keys_u64[i], value, error);
    return keyless_set_bytes(table, keys->keys_bytes[i].data, keys->keys_bytes[i].size, value, error);
}

static void ask_batch(const keyless_table *table, const records *keys, answers *result) {
    if (keyless_describe(table)->kind == KEYLESS_FILTER) {
        if (keys->keys_u64) keyless_contains_many_u64(table, keys->keys_u64, keys->count, result->found);
        if (keys->keys_bytes) keyless_contains_many_bytes(table, keys->keys_bytes, keys->count, result->found);
        return;
    }
    if (keys->keys_u64) keyless_get_many_u64(table, keys->keys_u64, keys->count, result->values, result->found);
    if (keys->keys_bytes) keyless_get_many_bytes(table, keys->keys_bytes, keys->count, result->values, result->found);
}

static bool ask_one(const keyless_table *table, bool is_filter, const records *keys, size_t i, uint64_t *value) {
    if (keys->keys_u64) {
        uint64_t key = keys->keys_u64[i];
        return is_filter ? keyless_contains_u64(table, key) : keyless_get_u64(table, key, value);
    }
    keyless_bytes key = keys->keys_bytes[i];
    return is_filter ? keyless_contains_bytes(table, key.data, key.size)
                     : keyless_get_bytes(table, key.data, key.size, value);
}

answers ask(const keyless_table *table, const records *keys) {
    bool is_filter = keyless_describe(table)->kind == KEYLESS_FILTER;
    answers result = {.found = allocate(keys->count, sizeof(bool)), .values = allocate(keys->count, sizeof(uint64_t))};
    ask_batch(table, keys, &result);
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t value = 0;
        bool found = ask_one(table, is_filter, keys, i, &value);
        REQUIRE(found == result.found[i] && value == result.values[i],
                "key %zu of %zu: a single look-up gives %d, %" PRIu64 " and a batch %d, %" PRIu64, i, keys->count,
                found, value, result.found[i], result.values[i]);
        REQUIRE(found || is_filter || value == KEYLESS_ABSENT, "absent key %zu has the value %" PRIu64, i, value);
        result.hits += found;
    }
    return result;
}

void free_answers(answers *result) {
    free(result->found);
    free(result->values);
}

static void assert_bijection(const uint64_t *indexes, size_t count) {
    uint8_t *taken = allocate(count / 8 + 1, 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t index = indexes[i];
        REQUIRE(index < count, "key %zu of %zu has the number %" PRIu64, i, count, index);
        REQUIRE(!(taken[index / 8] >> index % 8 & 1), "two of %zu keys have the number %" PRIu64, count, index);
        taken[index / 8] |= 1 << index % 8;
    }
    free(taken);
}

static void assert_values(const keyless_table *table, const records *set, const uint64_t *values) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->strings) {
            keyless_bytes got = keyless_value_bytes(table, values[i]), expected = set->strings[i];
            REQUIRE(got.size == expected.size && (got.size == 0 || memcmp(got.data, expected.data, got.size) == 0),
                    "key %zu of %zu has the wrong string", i, set->count);
        } else {
            REQUIRE(values[i] == set->values[i], "key %zu of %zu has the value %" PRIu64 ", not %" PRIu64, i,
                    set->count, values[i], set->values[i]);
        }
    }
}

void assert_holds(const keyless_table *table, const records *set) {
    const keyless_info *info = keyless_describe(table);
    assert_int_equal(info->keys, set->count);
    answers result = ask(table, set);
    REQUIRE(result.hits == set->count, "%zu of %zu members are absent", set->count - result.hits, set->count);
    if (info->kind == KEYLESS_MPHF) assert_bijection(result.values, set->count);
    if (info->kind == KEYLESS_MAP) assert_values(table, set, result.values);
    free_answers(&result);
}

size_t assert_builds(const keyless_options *options, const records *set) {
    keyless_table *table = build(options, set);
    assert_holds(table, set);
    size_t size = keyless_size_bytes(table);
    keyless_free(table);
    return size;
}

static double surprise(size_t count, double mean) { return count ? (double)count * log((double)count / mean) : 0; }

void assert_binomial(size_t hits, size_t trials, double rate) {
    /* By Chernoff's bound, chance passes this limit on either side less than once in e^15, however small the mean is.
     * For a large mean, it is 5.5 standard deviations. */
    double mean = (double)trials * rate;
    REQUIRE(surprise(hits, mean) + surprise(trials - hits, (double)trials - mean) <= 15,
            "%zu of %zu other keys are present, not about %g", hits, trials, mean);
}

void assert_hits_meet_rate(const keyless_options *options, size_t hits, size_t trials, unsigned check_bits) {
    /* Two more bits name one of a key's three cells, and their fourth value means absent. */
    double rate = ldexp(options->is_mutable && options->method == KEYLESS_METHOD_PEEL ? 0.75 : 1, -(int)check_bits);
    bool is_upper_bound = options->method == KEYLESS_METHOD_CASCADE || options->has_exclusions;
    if (!is_upper_bound || (double)hits > rate * (double)trials) assert_binomial(hits, trials, rate);
}

size_t count_false_positives(const keyless_table *table, const records *strangers) {
    const keyless_info *info = keyless_describe(table);
    answers result = ask(table, strangers);
    for (size_t i = 0; info->kind == KEYLESS_MPHF && i < strangers->count; i++)
        REQUIRE(!result.found[i] || result.values[i] < info->keys, "%" PRIu64 " is outside [0, %" PRIu64 ")",
                result.values[i], info->keys);
    free_answers(&result);
    return result.hits;
}

void assert_false_positive_rate(const keyless_table *table, const records *strangers, unsigned check_bits) {
    const keyless_info *info = keyless_describe(table);
    keyless_options options = {
        .method = info->method, .is_mutable = info->is_mutable, .has_exclusions = info->has_exclusions};
    assert_hits_meet_rate(&options, count_false_positives(table, strangers), strangers->count, check_bits);
}

uint8_t *serialize(const keyless_table *table) {
    uint8_t *bytes = allocate(keyless_size_bytes(table), 1);
    memset(bytes, 0xa5, keyless_size_bytes(table)); /* so that a byte left unwritten shows */
    keyless_serialize(table, bytes);
    return bytes;
}

bool same_bytes(const keyless_table *one, const keyless_table *other) {
    size_t size = keyless_size_bytes(one);
    if (size != keyless_size_bytes(other)) return false;
    uint8_t *first = serialize(one), *second = serialize(other);
    bool same = memcmp(first, second, size) == 0;
    free(first);
    free(second);
    return same;
}

void assert_same_and_free(keyless_table *table, const keyless_table *expected) {
    REQUIRE(same_bytes(table, expected), "the table (%zu bytes, %" PRIu64 " keys) differs from the expected one (%zu)",
            keyless_size_bytes(table), keyless_describe(table)->keys, keyless_size_bytes(expected));
    keyless_free(table);
}

static records reverse(const records *set) {
    records copy = {.count = set->count};
    if (set->keys_u64) copy.keys_u64 = allocate(set->count, sizeof *copy.keys_u64);
    if (set->keys_bytes) copy.keys_bytes = allocate(set->count, sizeof *copy.keys_bytes);
    if (set->values) copy.values = allocate(set->count, sizeof *copy.values);
    for (size_t i = 0; i < set->count; i++) {
        if (copy.keys_u64) copy.keys_u64[i] = set->keys_u64[set->count - 1 - i];
        if (copy.keys_bytes) copy.keys_bytes[i] = set->keys_bytes[set->count - 1 - i];
        if (copy.values) copy.values[i] = set->values[set->count - 1 - i];
    }
    return copy;
}

void assert_same_bytes_every_way(keyless_options options, const records *set, uint64_t memory,
                                 const keyless_table *expected) {
    options.threads = 1;
    assert_same_and_free(build_portable(&options, set), expected);

    records reversed = reverse(set), excluded = reverse(set->excluded ? set->excluded : &(records){0});
    if (set->excluded) reversed.excluded = &excluded;
    options.threads = 5;
    assert_same_and_free(build(&options, &reversed), expected);
    free_records(&reversed);
    free_records(&excluded);

    options.memory = memory;
    for (int no_spill = 0; no_spill < 2; no_spill++) {
        options.no_spill = no_spill;
        options.tmpdir = no_spill ? "missing" : ".";
        assert_same_and_free(build_from_source(&options, source_of(&(feed){.set = set, .threads = 3}, no_spill)),
                             expected);
    }
}
