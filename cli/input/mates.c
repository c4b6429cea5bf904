#include "input/mates.h"

#include "input/lines.h"
#include "input/read_ahead.h"
#include "input/sniff.h"

/* A block of each file stays in the L2 cache, and has enough reads for their look-ups to overlap. */
enum { BLOCK_SIZE = 128 << 10 };

bool mate_file_open(mate_file *file, input_set *set, size_t input_number, size_t threads, int cancel, problem *why) {
    *file = (mate_file){.set = set, .source = &set->inputs[input_number], .place = place_of(input_number, 1)};
    if (!stream_start(&file->source->stream, false, why)) return false;
    decoder_init(&file->decoder, set, file->source, cancel);
    if (threads > set->count && stream_is_repeatable(&file->source->stream))
        file->decoder.unpacker.ahead = file->ahead = read_ahead_new(threads, set->options.ahead_bytes / set->count);
    return true;
}

void mate_file_close(mate_file *file) {
    decoder_free(&file->decoder);
    read_ahead_free(file->ahead);
    if (file->source) stream_stop(&file->source->stream);
    buffer_free(&file->carried);
}

/* A pipe gives what it has, since its writer may be waiting for the other file to be read. What was carried is parsed
 * again, so a long record must double each time. */
static size_t wanted_size(const mate_file *file) {
    const size_t carried = file->carried.size;
    if (carried >= BLOCK_SIZE) return 2 * carried;
    return carried + (stream_is_repeatable(&file->source->stream) ? BLOCK_SIZE : 1);
}

/* A fault after some new bytes is left for the next read, which meets it again and knows its line. */
static bool read_bytes(mate_file *file, buffer *bytes) {
    const size_t wanted = wanted_size(file);
    bytes->size = 0;
    buffer_append(bytes, file->carried.data, file->carried.size);
    while (bytes->size < wanted && !file->is_at_end) {
        const size_t before = bytes->size;
        buffer_reserve(bytes, READ_STEP);
        if (!decoder_read(&file->decoder, bytes, READ_STEP, file->place, &file->fault))
            return before > file->carried.size;
        file->is_at_end = bytes->size == before;
    }
    return true;
}

/* Returns how many of the block's records to give out, and carries the others over to the next block. */
static size_t cut_block(mate_file *file, const input_chunk *block, uint64_t end_place) {
    const fragment *found = fragments_of(block);
    size_t count = block->most_records;
    if (count > 0 && !found[count - 1].is_last) count--;
    if (file->set->count == 1 && !file->is_at_end) count -= count % 2;
    const bool has_rest = count < block->most_records;
    const char *rest = has_rest ? found[count].text.data : block->end;
    file->place = has_rest ? found[count].place : end_place;
    file->carried.size = 0;
    buffer_append(&file->carried, rest, (size_t)(block->bytes.data + block->bytes.size - rest));
    return count;
}

static bool check_block(mate_file *file, const input_chunk *block) {
    if (block->fault.size) return fail(&file->fault, "%s", block->fault.data);
    return file->carried.size <= file->set->options.longest_record ||
           fail_at(&file->fault, file->set, file->place,
                   "this record is longer than the limit of %d MiB for a pair of reads; drop --paired",
                   LONGEST_RECORD_MIB);
}

size_t mate_file_read(mate_file *file, input_chunk *block) {
    const bool is_read = read_bytes(file, &block->bytes);
    if (!file->is_started && block->bytes.size > 0 &&
        !check_first_bytes(&file->set->options, file->source, bytes_in(&block->bytes), &file->fault)) {
        file->has_failed = file->is_at_end = true;
        return 0;
    }
    file->is_started = true;
    block->set = file->set;
    block->source = file->source;
    block->first_place = file->place;
    const uint64_t end_place = fasta_parse_lines(block, file->is_at_end);
    const size_t count = cut_block(file, block, end_place);
    file->has_failed = !check_block(file, block) || !is_read;
    file->is_at_end |= file->has_failed;
    return count;
}

bool mate_file_help(const mate_file *file) { return read_ahead_help(file->ahead); }
