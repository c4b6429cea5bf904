/* Whichever call to the system goes wrong, the library gives the right table or a fitting error, and leaks nothing. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/cluster.h"
#include "support/files.h"
#include "support/frames.h"
#include "support/updates.h"
#include "trial.h"

enum { FEW_KEYS = 300, MANY_STRINGS = 100000, SEVERAL_PARTS = 300000, LEAST_BUDGET = 16 << 20 };

typedef enum route { ARRAYS, STREAM, SOURCE, CLUSTER } route;

typedef struct job {
    keyless_options options;
    records set;
    route way;
} job;

static job make_job(void **state, size_t count) {
    job made = {.options = case_of(state)->options, .way = SOURCE};
    made.options.threads = 2;
    made.options.tmpdir = ".";
    made.set = make_records(&made.options, 0, count);
    return made;
}

/* A map with the default method, for add_frame. */
static job make_map_job(void **state, size_t count) {
    job made = {.options = case_of(state)->options};
    made.options.kind = KEYLESS_MAP;
    made.options.method = KEYLESS_METHOD_AUTO;
    made.options.threads = 2;
    made.options.tmpdir = ".";
    made.set = make_records(&made.options, 0, count);
    return made;
}

static keyless_status run_job(void *context, keyless_output *output, keyless_error *error) {
    const job *self = context;
    feed input = {.set = &self->set};
    const keyless_source source = source_of(&input, true);
    if (self->way == ARRAYS) return try_build(&self->options, &self->set, output->table, error);
    if (self->way == STREAM) return try_stream(&self->options, &input, output, error);
    if (self->way == SOURCE) return keyless_build(&self->options, &source, output, error);
    return try_cluster(&self->options, &self->set, (cluster){.shares = 2}, output, error);
}

static void check_job(job *self, route way, trial subject) {
    keyless_table *expected = build(&self->options, &self->set);
    self->way = way;
    subject.work = run_job;
    subject.context = self;
    subject.expected = expected;
    assert_survives_faults(subject);
    keyless_free(expected);
}

static void assert_needs_scratch(const job *self) {
    job lost = *self;
    lost.options.tmpdir = "missing";
    lost.way = STREAM;
    keyless_error error = {0};
    assert_failure(run_job(&lost, &(keyless_output){.path = "t"}, &error), &error, KEYLESS_ERROR_IO);
}

static void a_build_to_memory(void **state) {
    job self = make_job(state, FEW_KEYS);
    check_job(&self, ARRAYS, (trial){0});
    check_job(&self, STREAM, (trial){0});
    free_records(&self.set);
}

static void a_build_to_a_file(void **state) {
    job self = make_job(state, FEW_KEYS);
    check_job(&self, SOURCE, (trial){.to_file = true});
    free_records(&self.set);
}

static void a_build_of_no_keys(void **state) {
    job self = make_job(state, 0);
    check_job(&self, SOURCE, (trial){.to_file = true, .is_new_file = true});
    free_records(&self.set);
}

static void a_build_with_string_values(void **state) {
    job self = make_job(state, FEW_KEYS);
    records texts = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, 0, FEW_KEYS);
    for (size_t i = 0; i < FEW_KEYS; i++) set_record(&texts, i, i & self.set.value_mask, 0);
    self.options.value_type = KEYLESS_VALUE_TEXT;
    self.set.strings = texts.keys_bytes;
    check_job(&self, STREAM, (trial){.to_file = self.options.key_type == KEYLESS_KEY_INT});
    if (case_of(state)->leading) check_job(&self, CLUSTER, (trial){0});
    free_records(&texts);
    free_records(&self.set);
}

static void a_build_of_rows(void **state) {
    static const frame_column columns[] = {
        {.type = {.name = "count", .dtype = KEYLESS_DTYPE_INT32}, .null_every = 3},
        {.type = {.name = "city", .dtype = KEYLESS_DTYPE_TEXT}, .variety = 5},
        {.type = {.name = "link", .dtype = KEYLESS_DTYPE_TEXT}},
        {.type = {"vector", KEYLESS_DTYPE_FLOAT32, .length = 3}, .null_every = 9},
    };
    job self = make_map_job(state, FEW_KEYS);
    self.options.metadata = &(keyless_pair){"as_of", "today"};
    self.options.metadata_count = 1;
    frame *values = add_frame(&self.set, &self.options, columns, COUNT(columns));
    for (route way = STREAM; way <= CLUSTER; way++) check_job(&self, way, (trial){.to_file = way == SOURCE});
    free_frame(values);
    free_records(&self.set);
}

/* There are more strings than a dictionary holds in the budget, so they go to scratch. */
static void a_build_of_strings_that_outgrow_memory(void **state) {
    job self = make_map_job(state, MANY_STRINGS);
    self.options.memory = LEAST_BUDGET;
    frame *values = add_frame(&self.set, &self.options, &(frame_column){.type.dtype = KEYLESS_DTYPE_TEXT}, 1);
    assert_needs_scratch(&self);
    check_job(&self, STREAM, (trial){.to_file = true, .is_slow = true});
    free_frame(values);
    free_records(&self.set);
}

static void a_build_with_repeats(void **state) {
    job self = make_job(state, FEW_KEYS);
    for (size_t i = 0; i < FEW_KEYS; i += 3) set_record(&self.set, i, i % 7, i);
    self.options.on_duplicate = KEYLESS_DUPLICATE_LAST;
    check_job(&self, SOURCE, (trial){.to_file = case_of(state)->leading});
    free_records(&self.set);
}

static void check_conflict(void **state, route way) {
    job self = make_job(state, FEW_KEYS);
    set_record(&self.set, FEW_KEYS / 2, 0, value_of(0) + 1);
    self.way = way;
    assert_survives_faults((trial){run_job, &self, .to_file = true});
    free_records(&self.set);
}

static void a_build_with_a_conflict(void **state) { check_conflict(state, SOURCE); }
static void a_cluster_with_a_conflict(void **state) { check_conflict(state, CLUSTER); }

static void a_build_with_exclusions(void **state) {
    job self = make_job(state, FEW_KEYS);
    self.options.kind = KEYLESS_FILTER;
    self.options.method = KEYLESS_METHOD_AUTO;
    self.options.has_exclusions = true;
    records excluded = make_records(&self.options, FIRST_STRANGER, 3000);
    self.set.excluded = &excluded;
    for (route way = STREAM; way <= CLUSTER; way++) check_job(&self, way, (trial){.to_file = way == SOURCE});
    free_records(&excluded);
    free_records(&self.set);
}

static void a_cluster_build(void **state) {
    job self = make_job(state, FEW_KEYS);
    check_job(&self, CLUSTER, (trial){.to_file = case_of(state)->leading});
    free_records(&self.set);
}

static void a_build_on_several_threads(void **state) {
    job self = make_job(state, SEVERAL_PARTS);
    self.options.threads = 3;
    check_job(&self, ARRAYS, (trial){.only = NO_THREAD, .is_slow = true});
    free_records(&self.set);
}

/* The records exceed the budget, and make several parts for the threads. */
static void check_large(void **state, keyless_method method, bool no_spill, unsigned lacks) {
    job self = {.options = case_of(state)->options};
    self.options.method = method;
    self.options.kind = method == KEYLESS_METHOD_BBHASH ? KEYLESS_MPHF : KEYLESS_MAP;
    self.options.key_type = KEYLESS_KEY_TEXT;
    self.options.threads = 2;
    self.options.memory = LEAST_BUDGET;
    self.options.no_spill = no_spill;
    self.set = make_records(&self.options, 0, MANY_KEYS);
    if (!no_spill) assert_needs_scratch(&self);
    self.options.tmpdir = ".";
    check_job(&self, no_spill ? SOURCE : STREAM, (trial){.to_file = true, .is_slow = true, .lacks = lacks});
    free_records(&self.set);
}

static void a_large_build_that_spills(void **state) {
    check_large(state, KEYLESS_METHOD_SLOTS, false, NO_NAMELESS_FILES);
}

static void a_large_build_that_reads_again(void **state) { check_large(state, KEYLESS_METHOD_SLOTS, true, 0); }
static void a_large_bbhash_that_spills(void **state) { check_large(state, KEYLESS_METHOD_BBHASH, false, 0); }

static int run_save_bbhash(void *context) {
    (void)context;
    return execl(SAVE_BBHASH, SAVE_BBHASH, "keys", "saved", "numbers", (char *)NULL);
}

typedef struct import {
    records set;
    void *bytes;
    size_t size;
} import;

static keyless_status run_import(void *context, keyless_output *output, keyless_error *error) {
    const import *self = context;
    feed input = {.set = &self->set};
    const keyless_source keys = source_of(&input, true);
    return keyless_import_bbhash(self->bytes, self->size, &keys, output->table, error);
}

static void an_import(void **state) {
import self = {.set = make_records(& case_of(state)->options, 0, FEW_KEYS) };
    write_file("keys", self.set.keys_u64, FEW_KEYS * sizeof *self.set.keys_u64);
    assert_int_equal(in_child(run_save_bbhash, NULL), 0);
    self.bytes = read_file("saved", &self.size);
    keyless_table *expected = NULL;
    ASSERT_OK(run_import(&self, &(keyless_output){.table = &expected}, &error));
    assert_holds(expected, &self.set);
    assert_survives_faults((trial){run_import, &self, .expected = expected});
    keyless_free(expected);
    free(self.bytes);
    free_records(&self.set);
}

static keyless_status run_save(void *table, keyless_output *output, keyless_error *error) {
    return keyless_save(table, output->path, error);
}

static void a_save_on_any_system(void **state) {
    sample subject = make_sample(&case_of(state)->options, FEW_KEYS);
    for (unsigned lacks = 0; lacks <= (NO_NAMELESS_FILES | NO_PROC | NO_LOCKS); lacks++)
        for (int is_new = 0; is_new < 2; is_new++)
            assert_survives_faults((trial){run_save, subject.table, subject.table, true, is_new, .lacks = lacks});
    free_sample(&subject);
}

static void a_save_syncs_the_file_and_then_its_name(void **state) {
    sample subject = make_sample(&case_of(state)->options, FEW_KEYS);
    ASSERT_OK(keyless_save(subject.table, "table.kl", &error));
    const int log = open("log", O_CREAT | O_WRONLY, 0600);
    inject((fault_plan){.log = log});
    ASSERT_OK(keyless_save(subject.table, "table.kl", &error));
    inject((fault_plan){0});
    close(log);
    size_t size;
    char *calls = read_file("log", &size);
    const char *sync = strstr(calls, "\nfsync\n"), *rename = strstr(calls, "rename\n");
    assert_non_null(strstr(calls, "write\n"));
    assert_true(sync && rename > sync && strstr(rename, "fsync-folder\n") && !strstr(sync + 1, "write"));
    free(calls);
    free_sample(&subject);
}

typedef enum opener { MAPPED, LOADED, COPIED, VIEWED } opener;

typedef struct opening {
    opener way;
    unsigned flags;
    sample source;
    const uint8_t *bytes;
    bool sets;
} opening;

static keyless_status open_one_way(const opening *self, keyless_table **table, keyless_error *error) {
    if (self->way <= LOADED)
        return (self->way == MAPPED ? keyless_open : keyless_load)("in.kl", self->flags, table, error);
    const size_t size = keyless_size_bytes(self->source.table);
    return (self->way == COPIED ? keyless_copy : keyless_view)(self->bytes, size, self->flags, table, error);
}

static keyless_status run_opening(void *context, keyless_output *output, keyless_error *error) {
    const opening *self = context;
    if (!self->sets) return open_one_way(self, output->table, error);
    keyless_table *table = NULL;
    keyless_status status = open_one_way(self, &table, error);
    if (!status && (status = try_set(table, &self->source.set, 0, 1, error)))
        assert_true(same_bytes(table, self->source.table));
    if (!status) status = keyless_save(table, output->path, error);
    keyless_free(table);
    return status;
}

static void check_openings(void **state, size_t count, bool sets) {
    opening self = {.source = make_sample(&case_of(state)->options, count), .sets = sets};
    ASSERT_OK(keyless_save(self.source.table, "in.kl", &error));
    uint8_t *bytes = serialize(self.source.table);
    self.bytes = bytes;
    keyless_table *expected = build(&case_of(state)->options, &self.source.set);
    if (sets) ASSERT_OK(try_set(expected, &self.source.set, 0, 1, &error));
    for (self.way = MAPPED; self.way <= (sets ? COPIED : VIEWED); self.way++)
        for (self.flags = 0; self.flags <= KEYLESS_NO_VERIFY; self.flags++)
            assert_survives_faults((trial){run_opening, &self, expected, .to_file = sets});
    keyless_free(expected);
    free(bytes);
    free_sample(&self.source);
}

static void every_way_to_open(void **state) { check_openings(state, FEW_KEYS, false); }
static void every_way_to_open_a_large_table(void **state) { check_openings(state, 50000, false); }
static void an_open_a_set_and_a_save(void **state) { check_openings(state, FEW_KEYS, true); }

typedef enum update_route { IN_ONE_STEP, BY_PATCH } update_route;

typedef struct updating {
    update_route way;
    keyless_table *table;
    records changes;
} updating;

static keyless_status run_update(void *context, keyless_output *output, keyless_error *error) {
    const updating *self = context;
    const keyless_options options = {.size = sizeof options, .threads = 2};
    feed input = {.set = &self->changes};
    const keyless_source source = source_of(&input, false);
    if (self->way == IN_ONE_STEP) return keyless_update(self->table, &options, &source, output, error);
    keyless_bytes patch;
    keyless_status status = keyless_make_patch(self->table, &options, &source, &patch, error);
    if (!status) status = keyless_apply_patch(self->table, &options, patch, output, error);
    keyless_free_patch(patch);
    return status;
}

/* The table has earlier changes, so that the update has to merge them. */
static void check_update(job *base, const records *added) {
    enum { REMOVED = 20 };
    records removed = keys_of(&base->set), earlier = *added;
    removed.count = REMOVED;
    earlier.count /= 2;
    keyless_table *built = build(&base->options, &base->set);
    updating self = {.table = update(built, &earlier), .changes = *added};
    self.changes.excluded = &removed;
    keyless_table *expected = update(self.table, &self.changes);
    for (self.way = IN_ONE_STEP; self.way <= BY_PATCH; self.way++)
        assert_survives_faults((trial){run_update, &self, expected, .to_file = self.way == BY_PATCH});
    keyless_free(expected);
    keyless_free(self.table);
    keyless_free(built);
}

static void an_update_and_a_patch(void **state) {
    job base = make_job(state, FEW_KEYS);
    records added = make_records(&base.options, FEW_KEYS, FEW_KEYS);
    check_update(&base, &added);
    free_records(&added);
    free_records(&base.set);
}

static void check_update_of_columns(void **state, const frame_column *columns, size_t count) {
    job base = make_map_job(state, FEW_KEYS);
    records added = make_records(&base.options, FEW_KEYS, FEW_KEYS);
    keyless_options unused = base.options;
    frame *values = add_frame(&base.set, &base.options, columns, count);
    frame *new_values = add_frame(&added, &unused, columns, count);
    check_update(&base, &added);
    free_frame(new_values);
    free_frame(values);
    free_records(&added);
    free_records(&base.set);
}

static void an_update_of_strings_and_of_rows(void **state) {
    static const frame_column columns[] = {
        {.type = {.name = "link", .dtype = KEYLESS_DTYPE_TEXT}},
        {.type = {.name = "count", .dtype = KEYLESS_DTYPE_INT32}, .null_every = 3},
    };
    for (size_t count = 1; count <= COUNT(columns); count++) check_update_of_columns(state, columns, count);
}

int main(int argc, char **argv) {
    enum { PLAIN_EVERY_CASE = TESTS_SMALL ? LEADING : EVERY_CASE };
    static const promise promises[] = {
        PROMISE(a_build_to_memory, EVERY_CASE),
        PROMISE(a_build_to_a_file, PLAIN_EVERY_CASE),
        PROMISE(a_build_of_no_keys, LEADING),
        PROMISE(a_build_with_string_values, MAPS | IMMUTABLE | PLAIN_EVERY_CASE),
        PROMISE(a_build_of_rows, ONCE),
        PROMISE(a_build_of_strings_that_outgrow_memory, ONCE),
        PROMISE(a_build_with_repeats, PLAIN_EVERY_CASE),
        PROMISE(a_build_with_a_conflict, NOT_FILTERS | PLAIN_EVERY_CASE),
        PROMISE(a_build_with_exclusions, ONCE),
        PROMISE(a_cluster_build, CLUSTERED | PLAIN_EVERY_CASE),
        PROMISE(a_cluster_with_a_conflict, CLUSTERED | NOT_FILTERS | LEADING),
        PROMISE(a_build_on_several_threads, LEADING),
        PROMISE(a_large_build_that_spills, ONCE),
        PROMISE(a_large_build_that_reads_again, ONCE),
        PROMISE(a_large_bbhash_that_spills, ONCE),
        PROMISE(an_import, ONCE),
        PROMISE(a_save_on_any_system, ONCE),
        PROMISE(a_save_syncs_the_file_and_then_its_name, ONCE),
        PROMISE(every_way_to_open, LEADING),
        PROMISE(every_way_to_open_a_large_table, MUTABLE | INT_KEYS),
        PROMISE(an_open_a_set_and_a_save, MUTABLE),
        PROMISE(an_update_and_a_patch, NOT_MPHFS | LEADING),
        PROMISE(an_update_of_strings_and_of_rows, ONCE),
    };
    const int status = check_promises(promises, COUNT(promises), argc, argv);
    print_fault_counts();
    return status;
}
