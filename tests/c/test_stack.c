/* No call needs more than 64 KiB of its caller's stack. Each test runs on a painted stack, and sees how much was used.
 */
#include <pthread.h>
#include <string.h>

#include "support/cluster.h"

enum { STACK_BYTES = 1 << 20, PROMISED_BYTES = 64 << 10, PAINT = 0xa5 };

typedef struct job {
    void (*work)(keyless_options options);
    keyless_options options;
    const uint8_t *top;
} job;

static void *run_job(void *argument) {
    job *self = argument;
    self->top = __builtin_frame_address(0);
    self->work(self->options);
    return NULL;
}

static void assert_stack_is_small(void (*work)(keyless_options options), keyless_options options) {
    if (TESTS_SMALL) skip(); /* sanitizers and other compilers' settings enlarge the frames */
    uint8_t *stack = aligned_alloc(1 << 16, STACK_BYTES);
    REQUIRE(stack, "no memory for a stack");
    memset(stack, PAINT, STACK_BYTES);
    options.threads = 1; /* so that the caller's thread does all the work */
    job self = {work, options, NULL};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, STACK_BYTES), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_job, &self), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    const uint8_t *deepest = stack;
    while (*deepest == PAINT) deepest++;
    assert_in_range(self.top - deepest, 1, PROMISED_BYTES);
    free(stack);
}

static void build_to_file(const keyless_options *options, const keyless_source *source, keyless_table **table) {
    ASSERT_OK(keyless_build(options, source, &(keyless_output){.path = "t.kl"}, &error));
    ASSERT_OK(keyless_open("t.kl", 0, table, &error));
}

static void build_query_and_save(keyless_options options) {
    sample small = make_full_sample(&options, 30000);
    answers result = ask(small.table, &small.set);
    assert_int_equal(result.hits, small.set.count);
    free_answers(&result);
    ASSERT_OK(keyless_save(small.table, "saved.kl", &error));
    free_sample(&small);
}

static void build_beyond_memory(keyless_options options) {
    records set = make_records(&options, 0, 2500000);
    feed input = {.set = &set, .batch_size = 100000};
    const keyless_source source = source_of(&input, true);
    options.memory = options.method == KEYLESS_METHOD_PEEL ? 64 << 20 : 24 << 20;
    for (int no_spill = 0; no_spill < 2; no_spill++) {
        keyless_table *table;
        options.no_spill = no_spill;
        build_to_file(&options, &source, &table);
        keyless_free(table);
    }
    free_records(&set);
}

static void build_on_a_cluster(keyless_options options) {
    records set = make_records(&options, 0, 40000);
    ASSERT_OK(try_cluster(&options, &set, (cluster){.shares = 3}, &(keyless_output){.path = "t.kl"}, &error));
    free_records(&set);
}

static keyless_status add_batch(void *batch, keyless_builder *builder, keyless_error *error) {
    return keyless_builder_add(builder, batch, error);
}

/* The deepest path: long k-mers with string values, read again from their source. */
static void build_and_query_kmers(keyless_options options) {
    enum { BASES = 1500000, K = 40 };
    char *bases = allocate(BASES, 1);
    bool *found = allocate(BASES, sizeof *found);
    for (size_t i = 0; i < BASES; i++) bases[i] = "ACGT"[scramble(i) % 4];
    keyless_batch batch = {1, .keys_bytes = &(keyless_bytes){bases, BASES}, .are_sequences = true};
    options.key_type = KEYLESS_KEY_KMER;
    options.kmer_length = K;
    options.value_type = KEYLESS_VALUE_TEXT;
    batch.values_bytes = &(keyless_bytes){"chr1", 4};
    options.no_spill = options.method != KEYLESS_METHOD_PEEL && options.method != KEYLESS_METHOD_CASCADE;
    options.memory = options.no_spill ? 48 << 20 : 0;
    keyless_table *table;
    build_to_file(&options, &(keyless_source){add_batch, &batch, true, 0}, &table);
    assert_int_equal(keyless_get_kmers(table, bases, 5000, NULL, found, NULL), 5000 - K + 1);
    keyless_contains_many_bytes(table, &(keyless_bytes){bases, K}, 1, found + 1);
    assert_true(found[0] && found[1] && found[5000 - K]);
    assert_int_equal(keyless_match_reads(table, (keyless_bytes[]){{bases, 5000}}, 1, 900, found, NULL), KEYLESS_OK);
    assert_true(found[0]);
    keyless_free(table);
    free(found);
    free(bases);
}

static void building_querying_and_saving_fit_a_small_stack(void **state) {
    assert_stack_is_small(build_query_and_save, case_of(state)->options);
}

static void building_beyond_memory_fits_a_small_stack(void **state) {
    assert_stack_is_small(build_beyond_memory, case_of(state)->options);
}

static void a_cluster_build_fits_a_small_stack(void **state) {
    assert_stack_is_small(build_on_a_cluster, case_of(state)->options);
}

static void kmers_fit_a_small_stack(void **state) {
    assert_stack_is_small(build_and_query_kmers, case_of(state)->options);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(building_querying_and_saving_fit_a_small_stack, EVERY_CASE),
        PROMISE(building_beyond_memory_fits_a_small_stack, LEADING | INT_KEYS),
        PROMISE(a_cluster_build_fits_a_small_stack, CLUSTERED | TEXT_KEYS),
        PROMISE(kmers_fit_a_small_stack, MAPS | LEADING | INT_KEYS),
        PROMISE(kmers_fit_a_small_stack, FOR_SKEW | INT_KEYS),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
