// The schedule of `cascade`, which holds all its keys in memory, as a single part.
#include "construct/methods.h"
#include "read/cascade.h"

#include <stdlib.h>

typedef struct cascade_build {
    const kl_assembly *assembly;
    kl_job *job;
    struct {
        kl_cascade_root root;
        kl_bloom_entry entries[KL_CASCADE_MOST_LEVELS * KL_CASCADE_MOST_VALUES];
    } file;
    kl_bloom blooms[KL_CASCADE_MOST_VALUES]; // of the level in hand
} cascade_build;

static int compare_values(const void *left, const void *right) {
    return (kl_load(left) > kl_load(right)) - (kl_load(left) < kl_load(right));
}

static bool list_values(cascade_build *build, const kl_part *part) {
    kl_cascade_root *root = &build->file.root;
    for (size_t i = 0; i < part->count; i++) {
        const uint64_t value = kl_record_value(part->records + i * part->shape.words, part->shape);
        size_t known = 0;
        for (size_t j = 0; j < root->value_count; j++) known += root->values[j] == value;
        if (known) continue;
        if (root->value_count == KL_CASCADE_MOST_VALUES)
            return kl_fail(build->job, KEYLESS_ERROR_ARGUMENT,
                           "method cascade takes at most %d distinct values; use method entropy",
                           KL_CASCADE_MOST_VALUES);
        root->values[root->value_count++] = value;
    }
    qsort(root->values, root->value_count, sizeof *root->values, compare_values);
    // Another key may pass any of the filters. Even with no check, most keys must pass only their own.
    root->first_hashes = kl_max(build->assembly->design->cell.check_bits, 1) + kl_bit_width(root->value_count - 1);
    return true;
}

static void insert_block(const kl_bloom *bloom, uint8_t *bytes, const kl_signature *keys, size_t count) {
    uint64_t positions[KL_CASCADE_BLOCK];
    for (unsigned hash = 0; hash < bloom->hashes; hash++) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(bytes + (positions[i] = kl_bloom_position(bloom, keys[i], hash)) / 8, 1);
        for (size_t i = 0; i < count; i++) bytes[positions[i] / 8] |= (uint8_t)(1 << positions[i] % 8);
    }
}

static bool insert_keys(const cascade_build *build, const kl_part *part, uint64_t value, const kl_bloom *bloom) {
    kl_signature keys[KL_CASCADE_BLOCK];
    size_t count = 0;
    for (size_t i = 0; i < part->count; i++) {
        const uint64_t *record = part->records + i * part->shape.words;
        keys[count] = kl_record_signature(record, part->shape);
        count += kl_record_value(record, part->shape) == value;
        if (count < KL_CASCADE_BLOCK && i + 1 < part->count) continue;
        insert_block(bloom, (uint8_t *)bloom->bytes, keys, count);
        if (!kl_advance(build->job, count)) return false;
        count = 0;
    }
    return true;
}

static void release_bloom(cascade_build *build, size_t value) {
    kl_job_release(build->job, (void *)build->blooms[value].bytes, build->blooms[value].bits / 8);
    build->blooms[value] = (kl_bloom){0};
}

// A filter with at most half its bits set passes another key with probability at most 2^-hashes. That takes 1.44 bits
// per key and hash on average, and a little more if the first try is unlucky.
static bool fill_bloom(cascade_build *build, const kl_part *part, size_t value) {
    const kl_cascade_root *root = &build->file.root;
    kl_bloom *bloom = &build->blooms[value];
    uint64_t keys = 0;
    for (size_t i = 0; i < part->count; i++)
        keys += kl_record_value(part->records + i * part->shape.words, part->shape) == root->values[value];
    const uint64_t hashes = kl_make_bloom(root, root->levels, value, NULL, 0).hashes;
    for (uint64_t percent = 145; keys; percent += 5) {
        const uint64_t words = kl_divide_up(keys * hashes * percent, 6400);
        *bloom = kl_make_bloom(root, root->levels, value, kl_job_allocate_zeroed(build->job, words * 8), words * 64);
        if (!bloom->bytes || !insert_keys(build, part, root->values[value], bloom)) return false;
        uint64_t ones = 0;
        for (uint64_t i = 0; i < words; i++) ones += kl_count_ones(kl_load_word(bloom->bytes, i));
        if (ones <= bloom->bits / 2) break;
        release_bloom(build, value);
    }
    kl_blob *image = build->assembly->image;
    build->file.entries[root->levels * root->value_count + value] = (kl_bloom_entry){image->size, bloom->bits};
    return kl_blob_append(image, bloom->bytes, bloom->bits / 8);
}

// Keeps the records that pass a filter besides their own.
static bool keep_ambiguous(const cascade_build *build, kl_part *part) {
    const kl_cascade_root *root = &build->file.root;
    const kl_shape shape = part->shape;
    size_t kept = 0;
    for (size_t first = 0; first < part->count; first += KL_CASCADE_BLOCK) {
        const uint64_t *records = part->records + first * shape.words;
        const size_t count = kl_min(part->count - first, KL_CASCADE_BLOCK);
        bool is_ambiguous[KL_CASCADE_BLOCK] = {0};
        for (unsigned value = 0; value < root->value_count; value++) {
            kl_signature keys[KL_CASCADE_BLOCK];
            uint16_t indexes[KL_CASCADE_BLOCK], passed[KL_CASCADE_BLOCK] = {0};
            size_t others = 0;
            for (size_t i = 0; i < count; i++) {
                keys[others] = kl_record_signature(records + i * shape.words, shape);
                indexes[others] = (uint16_t)i;
                others += kl_record_value(records + i * shape.words, shape) != root->values[value];
            }
            kl_bloom_test(&build->blooms[value], keys, others, value, passed);
            for (size_t i = 0; i < others; i++) is_ambiguous[indexes[i]] |= passed[i] != 0;
        }
        for (size_t i = 0; i < count; i++)
            if (is_ambiguous[i])
                kl_copy_record(part->records + kept++ * shape.words, records + i * shape.words, shape.words);
        if (!kl_advance(build->job, 0)) return false;
    }
    part->count = kept;
    return true;
}

static bool solve_cascade(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)worker, (void)work;
    cascade_build *build = context;
    kl_cascade_root *root = &build->file.root;
    bool ok = list_values(build, part);
    for (; ok && part->count; root->levels++) {
        if (root->levels == KL_CASCADE_MOST_LEVELS) return kl_get_stuck(build->job);
        const size_t keys = part->count;
        for (size_t value = 0; ok && value < root->value_count; value++) ok = fill_bloom(build, part, value);
        ok = ok && keep_ambiguous(build, part);
        // A level settles over half of its keys, unless they were chosen to collide at every level.
        if (ok && keys >= 256 && keys - part->count < keys / 8) ok = kl_get_stuck(build->job);
        for (size_t value = 0; value < root->value_count; value++) release_bloom(build, value);
    }
    return ok;
}

static bool assemble_cascade(const kl_assembly *assembly) {
    kl_set *set = assembly->set;
    cascade_build build = {.assembly = assembly, .job = set->job};
    set->reserved =
        kl_packed_bytes(set->keys, 3 * (assembly->design->cell.check_bits + 5) / 2) + 4 * KL_MIB; // the filters
    const uint64_t needed = set->keys * (set->shape.words + 1) * sizeof(uint64_t) + set->reserved;
    if (needed > set->job->options.memory || set->keys >= UINT32_MAX)
        return kl_fail(set->job, KEYLESS_ERROR_MEMORY,
                       "method cascade works in memory only, and these keys exceed the budget; use method entropy");
    return kl_for_each_part(set, (kl_part_loop){.task = solve_cascade, .context = &build}) &&
           kl_write_root(assembly, &build.file,
                         sizeof build.file.root +
                             build.file.root.levels * build.file.root.value_count * sizeof *build.file.entries);
}

const kl_method kl_cascade_method = {assemble_cascade, NULL, KL_COUNTS_FIRST, false};
