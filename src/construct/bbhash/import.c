// Importing a function that BooPHF.h saved. Its file has no magic number or checksum and does not name its hasher, so
// the structure is checked here, and then the keys against it.
//
// The file is gamma (a double), the number of levels (32 bits), the set bits in all levels, and the number of keys;
// then for each level its bits, its words and those words, and its rank samples after their number; then the number of
// keys of last resort, each with its number among them. The last level is never used.
#include "construct/bbhash/import.h"

#include "construct/bbhash/writer.h"
#include "table/table.h"

#include <inttypes.h>
#include <math.h>

enum { RANK_INTERVAL = 512, BLOCK = KL_SIGN_BLOCK };

// Reading past the end gives zeros and sets `is_cut`.
typedef struct cursor {
    const uint8_t *at;
    size_t left;
    bool is_cut;
} cursor;

static const uint8_t *take(cursor *file, uint64_t count, size_t size) {
    file->is_cut |= count > file->left / size;
    if (file->is_cut) return NULL;
    file->at += count * size;
    file->left -= count * size;
    return file->at - count * size;
}

static uint64_t take_number(cursor *file, size_t size) {
    uint64_t number = 0;
    const uint8_t *bytes = take(file, 1, size);
    if (bytes) memcpy(&number, bytes, size);
    return number;
}

static bool refuse(kl_job *job, const char *reason) {
    return kl_fail(job, KEYLESS_ERROR_FORMAT, "this is not a whole BBHash file for 64-bit keys: %s", reason);
}

static bool copy_level(kl_bbhash_writer *writer, cursor *file, bool is_used) {
    kl_job *job = writer->ranks.job;
    const uint64_t size = take_number(file, 8), word_count = take_number(file, 8);
    const uint8_t *words = take(file, word_count, 8);
    const uint64_t sample_count = take_number(file, 8);
    const uint8_t *samples = take(file, sample_count, 8);
    if (!words || !samples) return refuse(job, "it ends inside a level");
    if (!size || size % 64 || word_count != size / 64 + 1 ||
        sample_count != kl_divide_up(word_count, RANK_INTERVAL / 64))
        return refuse(job, "a level's sizes disagree");
    uint64_t ones = writer->ones;
    for (uint64_t i = 0; i < word_count; ones += kl_count_ones(kl_load_word(words, i++)))
        if (i % (RANK_INTERVAL / 64) == 0 && kl_load_word(samples, i / (RANK_INTERVAL / 64)) != ones)
            return refuse(job, "a level's ranks disagree with its bits");
    if (kl_load_word(words, word_count - 1) || (!is_used && ones != writer->ones))
        return refuse(job, "a level has stray bits");
    if (!is_used) return true;
    writer->file.sizes[writer->file.root.levels++] = size;
    return kl_write_bbhash_bits(writer, words, size / 64);
}

static bool copy_rest(kl_bbhash_writer *writer, cursor *file) {
    kl_job *job = writer->ranks.job;
    const uint64_t count = take_number(file, 8), salt = kl_salt(job->options.seed);
    const uint8_t *pairs = take(file, count, 16);
    if (!pairs || file->left) return refuse(job, "its table of last resort has the wrong size");
    if (writer->ones + count != writer->assembly->header->keys) return refuse(job, "its counts of keys disagree");
    kl_bbhash_rest *rest = kl_job_allocate(job, count * sizeof *rest);
    bool ok = rest != NULL;
    for (uint64_t i = 0; ok && i < count; i++) {
        rest[i] = (kl_bbhash_rest){kl_sign_u64(kl_load_word(pairs, 2 * i), salt),
                                   writer->ones + kl_load_word(pairs, 2 * i + 1)};
        ok = kl_load_word(pairs, 2 * i + 1) < count || refuse(job, "a key of last resort has an impossible number");
    }
    ok = ok && (kl_sort_bbhash_rest(rest, count) || refuse(job, "a key of last resort is there twice"));
    ok = ok && kl_finish_bbhash(writer, rest, count, false);
    kl_job_release(job, rest, count * sizeof *rest);
    return ok;
}

bool kl_convert_bbhash(kl_job *job, const void *data, size_t size, kl_blob *image) {
    cursor file = {data, size, false};
    double gamma;
    kl_put(&gamma, take_number(&file, sizeof gamma));
    const uint64_t levels = take_number(&file, 4), ones = take_number(&file, 8), keys = take_number(&file, 8);
    if (file.is_cut || !isfinite(gamma) || gamma <= 0 || levels < 1 || levels > KL_BBHASH_MOST_LEVELS || ones > keys ||
        keys > KL_MOST_KEYS)
        return refuse(job, "its header is impossible");
    kl_header header = kl_make_header(&job->options, KEYLESS_METHOD_BBHASH, keys, (kl_cell_format){0});
    static const kl_design no_cells;
    const kl_assembly assembly = {.design = &no_cells, .image = image, .header = &header};
    if (!kl_blob_expect(image, size + 1024) || !kl_blob_append(image, &header, sizeof header)) return false;
    kl_bbhash_writer writer;
    bool ok = kl_start_bbhash(&writer, &assembly, RANK_INTERVAL);
    writer.file.root.is_imported = true;
    for (uint64_t level = 0; ok && level < levels; level++) ok = copy_level(&writer, &file, level + 1 < levels);
    ok = ok && (writer.ones == ones || refuse(job, "its counts of keys disagree")) && copy_rest(&writer, &file) &&
         kl_seal_image(image, &header);
    kl_free_bbhash_writer(&writer);
    return ok;
}

// ---- Checking the keys ----

typedef struct key_check {
    keyless_builder *builder;
    const keyless_table *table;
    uint64_t *taken;
    atomic_uint_fast64_t count;
} key_check;

static bool check_block(void *context, kl_block block) {
    key_check *check = context;
    check->count += block.count;
    const uint64_t *keys = block.batch->keys_u64 + block.first;
    uint64_t indexes[BLOCK];
    keyless_index_many_u64(check->table, keys, block.count, indexes);
    for (size_t i = 0; i < block.count; i++)
        __builtin_prefetch(check->taken + kl_min(indexes[i], check->table->info.keys) / 64, 1);
    for (size_t i = 0; i < block.count; i++) {
        const uint64_t bit = (uint64_t)1 << indexes[i] % 64;
        if (indexes[i] == KEYLESS_ABSENT ||
            __atomic_fetch_or(check->taken + indexes[i] / 64, bit, __ATOMIC_RELAXED) & bit)
            return kl_fail(&check->builder->job, KEYLESS_ERROR_ARGUMENT,
                           "key %" PRIu64
                           " has no number of its own in the BBHash file. If these are exactly its keys, once each, it "
                           "was saved with another hasher than the default or by BooPHF's alltypes branch, which place "
                           "keys differently and cannot be imported; build an mphf from the keys instead",
                           keys[i]);
    }
    return true;
}

bool kl_check_imported_keys(keyless_builder *builder, keyless_table *table) {
    kl_job *job = &builder->job;
    const size_t size = (table->info.keys / 64 + 1) * sizeof(uint64_t);
    key_check check = {builder, table, kl_job_allocate_zeroed(job, size), 0};
    table->bbhash.reports_misses = true;
    const bool ok = check.taken && kl_read_source(builder, check_block, &check);
    table->bbhash.reports_misses = false;
    kl_job_release(job, check.taken, size);
    const uint64_t count = check.count;
    return ok && (count == table->info.keys || kl_fail(job, KEYLESS_ERROR_ARGUMENT,
                                                       "the BBHash file was built from %" PRIu64 " keys, and %" PRIu64
                                                       " were given; give all of them",
                                                       table->info.keys, count));
}
