#include "construct/bbhash/writer.h"

#include <stdlib.h>

bool kl_start_bbhash(kl_bbhash_writer *writer, const kl_assembly *assembly, unsigned rank_interval) {
    *writer = (kl_bbhash_writer){assembly, .file.root.rank_bits = kl_bit_width(rank_interval / 2),
                                 .ranks = kl_side_blob(assembly->image->job)};
    return kl_blob_extend(assembly->image, 0, &writer->file.root.bits_at);
}

void kl_free_bbhash_writer(kl_bbhash_writer *writer) { kl_blob_free(&writer->ranks); }

bool kl_write_bbhash_bits(kl_bbhash_writer *writer, const void *words, uint64_t count) {
    const uint64_t between = kl_low_mask((unsigned)writer->file.root.rank_bits - 6);
    uint64_t samples[1024];
    for (uint64_t i = 0; i < count;) {
        size_t sampled = 0;
        for (; i < count && sampled < sizeof samples / sizeof *samples; i++, writer->words++) {
            if (!(writer->words & between)) samples[sampled++] = writer->ones;
            writer->ones += kl_count_ones(kl_load_word(words, i));
        }
        if (!kl_blob_append(&writer->ranks, samples, sampled * sizeof *samples)) return false;
    }
    return kl_blob_append(writer->assembly->image, words, count * 8);
}

static int compare_rest(const void *left, const void *right) {
    return kl_compare_signatures(((const kl_bbhash_rest *)left)->signature, ((const kl_bbhash_rest *)right)->signature);
}

bool kl_sort_bbhash_rest(kl_bbhash_rest *rest, uint64_t count) {
    if (count) qsort(rest, count, sizeof *rest, compare_rest);
    for (uint64_t i = 1; i < count; i++)
        if (compare_rest(rest + i - 1, rest + i) == 0) return false;
    return true;
}

static bool append_blob(kl_blob *image, const kl_blob *more) {
    uint8_t buffer[1 << 14];
    for (uint64_t at = 0; at < more->size; at += sizeof buffer) {
        const size_t size = kl_min(sizeof buffer, more->size - at);
        if (!kl_blob_read(more, at, buffer, size) || !kl_blob_append(image, buffer, size)) return false;
    }
    return true;
}

bool kl_finish_bbhash(kl_bbhash_writer *writer, kl_bbhash_rest *rest, uint64_t count, bool numbers) {
    const kl_assembly *assembly = writer->assembly;
    kl_blob *image = assembly->image;
    kl_bbhash_root *root = &writer->file.root;
    for (uint64_t i = 0; numbers && i < count; i++) rest[i].index = writer->ones + i;
    if (!kl_blob_extend(image, 0, &root->ranks_at) || !append_blob(image, &writer->ranks)) return false;
    root->rest_at = image->size;
    root->rest_count = count;
    return kl_blob_append(image, rest, count * sizeof *rest) &&
           kl_blob_extend(image, kl_packed_bytes(assembly->header->keys, assembly->design->cell.bits) + KL_CELL_PADDING,
                          &root->cells_at) &&
           kl_write_root(assembly, &writer->file, sizeof *root + root->levels * sizeof *writer->file.sizes);
}
