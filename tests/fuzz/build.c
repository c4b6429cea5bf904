/* An input is options and runs of records. The build must fail, or answer, as a plain array of the keys does. */
#include "fuzz.h"

enum {
    USUAL_RECORDS = 3000,
    MOST_RECORDS = KEYS_FOR_A_LEVEL + USUAL_RECORDS,
    MOST_CASCADE_VALUES = 16,
    CHOICE_BYTES = 13,
    RUN_BYTES = 6
};

typedef struct record_list {
    size_t count, room;
    uint64_t ids[MOST_RECORDS], values[MOST_RECORDS], places[MOST_RECORDS];
    keyless_bytes keys[MOST_RECORDS], strings[MOST_RECORDS];
    bool is_excluded[MOST_RECORDS];
    char rooms[MOST_RECORDS][KEY_ROOM];
} record_list;

typedef struct entry {
    bool is_seen, is_excluded;
    __int128 value;
} entry;

typedef struct model {
    entry entries[KEY_IDS];
    size_t ids[KEY_IDS], count; /* of the entries that were seen */
    bool has_conflict, has_misfit, may_have_misfit, has_too_many_values;
} model;

typedef struct trial {
    keyless_options options;
    bool is_repeatable, is_built_twice, is_reversed;
    record_list records;
    model expected;
} trial;

static bool has_strings(const keyless_options *options) { return options->value_type >= KEYLESS_VALUE_TEXT; }

/* Each choice takes its byte even where the kind has no use for it, so that seeds and mutations keep their meaning. */
static keyless_options take_options(keyless_bytes *rest) {
    keyless_options options = {.size = sizeof options, .threads = 1, .memory = 64 << 20};
    options.kind = KEYLESS_MAP + take_choice(rest, 3);
    options.method = take_choice(rest, KEYLESS_METHOD_SPLIT + 1);
    options.key_type = KEYLESS_KEY_TEXT + take_choice(rest, 5);
    const unsigned value_type = KEYLESS_VALUE_UINT + take_choice(rest, 5);
    options.on_duplicate = take_choice(rest, 4);
    const bool is_special = take_choice(rest, 2);
    const unsigned check_bits = take_choice(rest, 66), width = take_choice(rest, 65);
    const unsigned kmer_length = SHORTEST_DISTINCT_KMER + take_choice(rest, 65 - SHORTEST_DISTINCT_KMER);
    const unsigned seed = take_choice(rest, 256);

    options.seed = seed;
    options.fp_rate = check_bits ? 2 / (double)((__int128)1 << check_bits) : 0;
    if (options.key_type == KEYLESS_KEY_KMER) options.kmer_length = kmer_length;
    if (options.kind == KEYLESS_MAP) options.value_type = value_type;
    options.is_mutable = is_special && options.kind == KEYLESS_MAP;
    options.has_exclusions = is_special && options.kind == KEYLESS_FILTER;
    if (options.is_mutable) options.value_bits = width;
    if (options.method == KEYLESS_METHOD_BBHASH) {
        options.levels = width;
        options.gamma = 1 + seed % 8 * 0.5;
        options.rank_interval = 64U << seed % 11;
    }
    return options;
}

/* A run is a first id, a length, a pattern and a first value. Floats are whole and small, so that sums are exact. */
static void take_run(keyless_bytes *rest, const keyless_options *options, record_list *list) {
    const uint64_t first = take_number(rest, 2), length = take_number(rest, 1), pattern = take_number(rest, 1);
    const uint64_t base = take_number(rest, pattern & 1 ? 8 : 2), count = 1 + (pattern & 2 ? 8 * length : length % 8);
    for (uint64_t i = 0; i < count && list->count < list->room; i++) {
        const uint64_t steps[] = {0, i, (uint64_t)__builtin_ctzll(i + 1), i * UINT64_C(0x9e3779b97f4a7c15)};
        const size_t at = list->count++;
        uint64_t value = base + steps[pattern >> 2 & 3];
        if (options->value_type == KEYLESS_VALUE_FLOAT) memcpy(&value, &(double){(int32_t)value}, sizeof value);
        if (has_strings(options)) value &= UINT64_C(0x7f7f7f7f7f7f7f7f); /* its bytes, up to the last that is not 0 */
        list->ids[at] = (first + i) % KEY_IDS;
        list->places[at] = at;
        list->values[at] = options->kind == KEYLESS_MAP ? value : 0;
        list->strings[at] = (keyless_bytes){&list->values[at], value ? 8 - (size_t)__builtin_clzll(value) / 8 : 0};
        list->is_excluded[at] = options->has_exclusions && pattern & 16;
        if (options->key_type != KEYLESS_KEY_INT)
            list->keys[at] = spell_key(options->key_type, options->kmer_length, list->ids[at], list->rooms[at]);
    }
}

static __int128 decode(const keyless_options *options, uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    if (options->value_type == KEYLESS_VALUE_FLOAT) return (int64_t)real;
    return options->value_type == KEYLESS_VALUE_INT ? (__int128)(int64_t)bits : (__int128)bits;
}

static bool fits(const keyless_options *options, __int128 value) {
    const __int128 range = (__int128)1 << (options->value_bits ? options->value_bits : 64);
    if (options->value_type == KEYLESS_VALUE_INT) value += range / 2;
    return options->value_type == KEYLESS_VALUE_FLOAT || (value >= 0 && value < range);
}

static void note_record(const keyless_options *options, size_t id, entry next, model *expected) {
    entry *kept = &expected->entries[id];
    expected->may_have_misfit |= !fits(options, next.value);
    if (!kept->is_seen) {
        expected->ids[expected->count++] = id;
        *kept = next;
    } else if (options->on_duplicate == KEYLESS_DUPLICATE_ERROR) {
        expected->has_conflict |=
            options->kind == KEYLESS_MPHF || kept->value != next.value || kept->is_excluded != next.is_excluded;
    } else if (options->on_duplicate == KEYLESS_DUPLICATE_SUM) {
        kept->value += next.value;
    } else if (options->on_duplicate == KEYLESS_DUPLICATE_LAST) {
        *kept = (entry){true, kept->is_excluded || next.is_excluded, next.value};
    } else {
        kept->is_excluded &= next.is_excluded;
    }
}

static void predict(const keyless_options *options, const record_list *list, model *expected) {
    while (expected->count > 0) expected->entries[expected->ids[--expected->count]].is_seen = false;
    expected->has_conflict = expected->has_misfit = expected->may_have_misfit = false;
    for (size_t i = 0; i < list->count; i++)
        note_record(options, list->ids[i], (entry){true, list->is_excluded[i], decode(options, list->values[i])},
                    expected);
    __int128 distinct[MOST_CASCADE_VALUES + 1];
    size_t count = 0;
    for (size_t i = 0; i < expected->count; i++) {
        const __int128 value = expected->entries[expected->ids[i]].value;
        expected->has_misfit |= !fits(options, value);
        if (options->method != KEYLESS_METHOD_CASCADE || count > MOST_CASCADE_VALUES) continue;
        size_t at = 0;
        while (at < count && distinct[at] != value) at++;
        if (at == count) distinct[count++] = value;
    }
    expected->has_too_many_values = count > MOST_CASCADE_VALUES;
}

/* In order, a batch is as long as it can be. In reverse, it is one record. */
static keyless_status read_records(void *context, keyless_builder *builder, keyless_error *error) {
    const trial *run = context;
    const record_list *list = &run->records;
    const bool is_int = run->options.key_type == KEYLESS_KEY_INT, is_string = has_strings(&run->options);
    keyless_status status = KEYLESS_OK;
    for (size_t done = 0, count; done < list->count && !status; done += count) {
        const size_t at = run->is_reversed ? list->count - 1 - done : done;
        for (count = 1; !run->is_reversed && at + count < list->count; count++)
            if (list->is_excluded[at + count] != list->is_excluded[at]) break;
        const keyless_batch batch = {.count = count,
                                     .keys_u64 = is_int ? list->ids + at : NULL,
                                     .keys_bytes = is_int ? NULL : list->keys + at,
                                     .values_u64 = run->options.value_type && !is_string ? list->values + at : NULL,
                                     .values_bytes = is_string ? list->strings + at : NULL,
                                     .places = list->places + at,
                                     .is_excluded = list->is_excluded[at]};
        status = keyless_builder_add(builder, &batch, error);
    }
    return status;
}

/* NULL if the build fails, as it must have had a reason to. */
static keyless_table *build(trial *run) {
    const model *expected = &run->expected;
    const keyless_source source = {read_records, run, run->is_repeatable, run->is_reversed ? 0 : run->records.count};
    keyless_table *table;
    keyless_error error;
    if (keyless_build(&run->options, &source, &(keyless_output){.table = &table}, &error) == KEYLESS_OK) {
        REQUIRE(!expected->has_conflict && !expected->has_misfit && !expected->has_too_many_values, "no refusal");
        return table;
    }
    require_one_line(error.message);
    if (error.status == KEYLESS_ERROR_DUPLICATE)
        REQUIRE(expected->has_conflict, "%s", error.message);
    else if (error.status == KEYLESS_ERROR_RANGE)
        REQUIRE(expected->has_misfit || expected->may_have_misfit, "%s", error.message);
    else
        REQUIRE(expected->has_too_many_values, "%s", error.message);
    return NULL;
}

static void check_answers(const keyless_table *table, const keyless_options *options, const model *expected) {
    bool is_taken[KEY_IDS] = {0};
    size_t members = 0;
    for (const size_t *id = expected->ids; id < expected->ids + expected->count; id++) {
        const entry *wanted = &expected->entries[*id];
        uint64_t value;
        REQUIRE(get_by_id(table, *id, &value) == !wanted->is_excluded, "key %zu", *id);
        members += !wanted->is_excluded;
        if (has_strings(options)) {
            keyless_bytes string = keyless_value_bytes(table, value);
            REQUIRE(take_number(&string, sizeof value) == wanted->value && string.size == 0, "key %zu", *id);
        } else if (options->kind == KEYLESS_MAP) {
            REQUIRE(decode(options, value) == wanted->value, "key %zu", *id);
        } else if (options->kind == KEYLESS_MPHF) {
            REQUIRE(value < expected->count && !is_taken[value], "key %zu", *id);
            is_taken[value] = true;
        }
    }
    REQUIRE(keyless_describe(table)->keys == members, "the count of keys is wrong");
}

static void check_changes(keyless_table *table, const keyless_options *options, model *expected) {
    for (size_t i = 0; i < expected->count; i += 3) {
        REQUIRE(set_by_id(table, expected->ids[i], 0) == KEYLESS_OK, "key %zu", expected->ids[i]);
        expected->entries[expected->ids[i]].value = 0;
    }
    check_answers(table, options, expected);
}

static void check_another_way(trial *run, const keyless_table *table) {
    run->is_reversed = true;
    run->options.no_spill = run->is_repeatable;
    use_portable_kernels(true);
    keyless_table *other = build(run);
    use_portable_kernels(false);
    REQUIRE(other && same_tables(table, other), "the order or the kernels change the table");
    keyless_free(other);
}

static bool makes_sense(const keyless_options *options) {
    keyless_builder *builder = NULL;
    keyless_error error;
    const keyless_status status = keyless_builder_new(options, &builder, &error);
    keyless_builder_free(builder);
    REQUIRE(status == KEYLESS_OK || status == KEYLESS_ERROR_ARGUMENT, "%s", error.message);
    return status == KEYLESS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static trial run;
    keyless_bytes rest = {data, size};
    run.options = take_options(&rest);
    run.is_repeatable = take_choice(&rest, 2);
    run.is_built_twice = take_choice(&rest, 2);
    run.records.room = take_choice(&rest, 256) == 1 ? MOST_RECORDS : USUAL_RECORDS; /* rare, since it is slow */
    if (!makes_sense(&run.options)) return 0;
    run.is_reversed = false;
    run.records.count = 0;
    while (rest.size) take_run(&rest, &run.options, &run.records);
    predict(&run.options, &run.records, &run.expected);

    keyless_table *table = build(&run);
    if (!table) return 0;
    check_answers(table, &run.options, &run.expected);
    check_lookups(table);
    if (run.is_built_twice) check_another_way(&run, table);
    if (run.options.is_mutable) check_changes(table, &run.options, &run.expected);
    keyless_free(table);
    return 0;
}

/* Enough distinct keys for a level of `sweep`. */
static void keep_large_seed(void (*keep)(const void *data, size_t size), const char choices[CHOICE_BYTES]) {
    enum { RUNS = KEYS_FOR_A_LEVEL / 2048 + 1 };
    uint8_t seed[CHOICE_BYTES + RUNS * RUN_BYTES];
    memcpy(seed, choices, CHOICE_BYTES);
    for (size_t i = 0; i < RUNS; i++)
        memcpy(seed + CHOICE_BYTES + i * RUN_BYTES, (uint8_t[RUN_BYTES]){0, 8 * i, 255, 2 | 4}, RUN_BYTES);
    keep(seed, sizeof seed);
}

/* Each kind and method, plain and as a mutable map or a filter with exclusions. The two runs overlap. */
void make_seeds(void (*keep)(const void *data, size_t size)) {
    enum { KINDS = 3, METHODS = KEYLESS_METHOD_SPLIT + 1 };
    static const uint8_t runs[2][RUN_BYTES] = {{0, 0, 12, 2 | 8, 1, 0}, {90, 0, 3, 2 | 16, 2, 0}};
    for (unsigned i = 0; i < 2 * KINDS * METHODS; i++) {
        char seed[64];
        const int size = snprintf(seed, sizeof seed, "%u%u%u%u%u%u0000%u10", i % KINDS, i / KINDS % METHODS, i % 5,
                                  i / 2 % 3, 1 + i % 2, i / KINDS / METHODS, i / 4 % 2);
        memcpy(seed + size, runs, sizeof runs);
        keep(seed, (size_t)size + sizeof runs);
    }
    keep_large_seed(keep, "2120000000011");
    keep_large_seed(keep, "0220310000111");
}
