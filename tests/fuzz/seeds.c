#include "seeds.h"

enum { ROWS = 60, MOST_COLUMNS = 16 };

keyless_table *build_seed(const keyless_options *options, size_t count) {
    static const keyless_bytes words[] = {{"", 0}, {"one", 3}, {"two", 3}, {"three", 5}};
    keyless_builder *builder;
    keyless_table *table;
    keyless_error error;
    if (keyless_builder_new(options, &builder, NULL) != KEYLESS_OK) return NULL;
    for (uint64_t id = 0; id < count; id++) {
        char room[KEY_ROOM];
        const keyless_bytes key = spell_key(options->key_type, options->kmer_length, id, room);
        const uint64_t value = (uint64_t)__builtin_ctzll(id + 1);
        const bool is_int = options->key_type == KEYLESS_KEY_INT;
        const keyless_batch batch = {
            .count = 1,
            .keys_u64 = is_int ? &id : NULL,
            .keys_bytes = is_int ? NULL : &key,
            .values_u64 = options->value_type == KEYLESS_VALUE_UINT ? &value : NULL,
            .values_bytes = options->value_type == KEYLESS_VALUE_TEXT ? &words[value % COUNT(words)] : NULL,
            .is_excluded = options->has_exclusions && id % 2};
        REQUIRE(keyless_builder_add(builder, &batch, &error) == KEYLESS_OK, "%s", error.message);
    }
    REQUIRE(!keyless_builder_finish(builder, &(keyless_output){.table = &table}, &error), "%s", error.message);
    keyless_builder_free(builder);
    return table;
}

/* The values follow from `variant`. With no columns, the key is removed. */
static void add_row(keyless_builder *builder, uint64_t id, uint64_t variant, const keyless_column *columns,
                    unsigned count) {
    char room[KEY_ROOM];
    const keyless_bytes name = spell_key(KEYLESS_KEY_TEXT, 0, id, room), prefix = {"abc", variant % 4};
    const uint64_t number[2] = {variant << 8 | variant % 2};
    const bool is_null = variant % 5 == 0;
    keyless_array values[MOST_COLUMNS];
    REQUIRE(count <= MOST_COLUMNS, "%u columns", count);
    for (unsigned i = 0; i < count; i++) {
        values[i] = (keyless_array){.items = number, .is_null = &is_null};
        if (columns[i].dtype == KEYLESS_DTYPE_TEXT) values[i].items = &prefix;
        if (columns[i].dtype == KEYLESS_DTYPE_BYTES) values[i] = (keyless_array){.items = &name};
    }
    const keyless_array fields[] = {{.items = &id}, {.items = &name}};
    const keyless_batch batch = {
        .count = 1, .key_arrays = fields, .value_arrays = count ? values : NULL, .is_excluded = !count};
    keyless_error error;
    REQUIRE(!keyless_builder_add(builder, &batch, &error), "%s", error.message);
}

keyless_table *build_column_seed(unsigned key_count, const keyless_column *columns, unsigned count) {
    static const keyless_column keys[] = {{.name = "id", .dtype = KEYLESS_DTYPE_INT64},
                                          {.name = "name", .dtype = KEYLESS_DTYPE_TEXT}};
    const keyless_options options = {.size = sizeof options,
                                     .kind = KEYLESS_MAP,
                                     .fp_rate = 0.25,
                                     .threads = 1,
                                     .key_columns = keys,
                                     .key_column_count = key_count,
                                     .value_columns = columns,
                                     .value_column_count = count,
                                     .metadata = &(keyless_pair){"as_of", "today"},
                                     .metadata_count = 1};
    keyless_builder *builder;
    keyless_table *table;
    keyless_error error;
    REQUIRE(!keyless_builder_new(&options, &builder, &error), "%s", error.message);
    for (uint64_t id = 0; id < ROWS; id++) add_row(builder, id, id, columns, count);
    REQUIRE(!keyless_builder_finish(builder, &(keyless_output){.table = &table}, &error), "%s", error.message);
    keyless_builder_free(builder);
    return table;
}

static void change_row(const keyless_table *table, keyless_builder *builder, uint64_t id, bool is_removed) {
    const unsigned count = is_removed ? 0 : keyless_describe(table)->value_columns;
    keyless_column columns[MOST_COLUMNS];
    for (unsigned i = 0; i < count; i++) columns[i] = keyless_value_column(table, i);
    add_row(builder, id, id + 1, columns, count);
}

/* A value is the key's own spelling, or a number that is wider than the build's. */
static void change_record(const keyless_info *info, keyless_builder *builder, uint64_t id, bool is_removed) {
    char room[KEY_ROOM];
    const keyless_bytes key = spell_key(info->key_type, info->kmer_length, id, room);
    const uint64_t value = id << 12;
    const bool is_int = info->key_type == KEYLESS_KEY_INT;
    const keyless_batch batch = {.count = 1,
                                 .keys_u64 = is_int ? &id : NULL,
                                 .keys_bytes = is_int ? NULL : &key,
                                 .values_u64 = !is_removed && info->value_type == KEYLESS_VALUE_UINT ? &value : NULL,
                                 .values_bytes = !is_removed && info->value_type == KEYLESS_VALUE_TEXT ? &key : NULL,
                                 .is_excluded = is_removed};
    keyless_error error;
    REQUIRE(!keyless_builder_add(builder, &batch, &error), "%s", error.message);
}

static keyless_status read_changes(void *context, keyless_builder *builder, keyless_error *error) {
    enum { FIRST_ID = 50, END_ID = 74 }; /* among those that check_lookups asks for */
    (void)error;
    const keyless_table *table = context;
    const keyless_info *info = keyless_describe(table);
    for (uint64_t id = FIRST_ID; id < END_ID; id++) {
        if (info->records_key_columns)
            change_row(table, builder, id, id % 3 == 0);
        else
            change_record(info, builder, id, id % 3 == 0);
    }
    return KEYLESS_OK;
}

static const keyless_options ONE_THREAD = {.size = sizeof ONE_THREAD, .threads = 1};

keyless_bytes make_seed_patch(const keyless_table *table) {
    const keyless_source source = {.read = read_changes, .context = (void *)table};
    keyless_bytes patch;
    keyless_error error;
    REQUIRE(!keyless_make_patch(table, &ONE_THREAD, &source, &patch, &error), "%s", error.message);
    return patch;
}

keyless_table *update_seed(const keyless_table *table) {
    const keyless_bytes patch = make_seed_patch(table);
    keyless_table *updated;
    keyless_error error;
    REQUIRE(!keyless_apply_patch(table, &ONE_THREAD, patch, &(keyless_output){.table = &updated}, &error), "%s",
            error.message);
    keyless_free_patch(patch);
    return updated;
}
