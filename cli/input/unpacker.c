#include "input/unpacker.h"

#include <igzip_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "input/members.h"
#include "input/read_ahead.h"

#define set_fault(from, ...) (void)snprintf((from)->fault, sizeof(from)->fault, __VA_ARGS__)

enum { LONGEST_MAGIC = 4 };

typedef struct codec {
    const char *name;
    const char *magic;
    unsigned char free_bits; /* of the magic's first byte */
    void (*start_member)(unpacker *from);
    /* Uses some of the queue, fills some of the room, and returns how much. It may end the member, or set a fault. */
    size_t (*step)(unpacker *from, char *room, size_t size);
    member_size (*measure)(keyless_bytes bytes);
} codec;

typedef struct gzip_state {
    struct inflate_state inflater;
    struct isal_gzip_header header;
    bool has_header;
    const char *fault; /* found, but not reported until the text before it is given; or NULL */
    /* It starts with "BC" in the members that bgzip writes. This holds the longest. */
    unsigned char extra[UINT16_MAX];
} gzip_state;

static void refuse_corrupt(unpacker *from, const char *detail) {
    set_fault(from, "the %s data is corrupt, here or earlier (%s); get a whole copy of the file", from->codec->name,
              detail);
}

static void refuse_for_memory(unpacker *from) { set_fault(from, "out of memory for decompressing; free some"); }

static void start_gzip(unpacker *from) {
    if (!from->gzip) from->gzip = allocate(1, sizeof *from->gzip);
    gzip_state *gzip = from->gzip;
    gzip->extra[0] = gzip->extra[1] = 0;
    gzip->header = (struct isal_gzip_header){.extra = gzip->extra, .extra_buf_len = sizeof gzip->extra};
    gzip->has_header = false;
    gzip->fault = NULL;
    isal_inflate_init(&gzip->inflater);
    /* The header is read apart, since isal_inflate forgets one that comes in pieces. It still checks the trailer. */
    gzip->inflater.crc_flag = ISAL_GZIP_NO_HDR_VER;
}

static const char *describe_gzip_fault(int status) {
    switch (status) {
    case ISAL_INCORRECT_CHECKSUM: return "wrong checksum or length";
    case ISAL_INVALID_LOOKBACK: return "invalid distance";
    case ISAL_INVALID_SYMBOL: return "invalid code";
    case ISAL_INVALID_BLOCK: return "invalid block";
    default: return "invalid header";
    }
}

/* ISA-L decodes ahead into a buffer of its own, and after a fault it does not hand over the rest. */
static size_t give_text_before_fault(unpacker *from, char *room, size_t size) {
    struct inflate_state *inflater = &from->gzip->inflater;
    const size_t held = (size_t)(inflater->tmp_out_valid - inflater->tmp_out_processed);
    const size_t given = held < size ? held : size;
    memcpy(room, inflater->tmp_out_buffer + inflater->tmp_out_processed, given);
    inflater->tmp_out_processed += (int32_t)given;
    if (given == held) refuse_corrupt(from, from->gzip->fault);
    return given;
}

static size_t step_gzip(unpacker *from, char *room, size_t size) {
    gzip_state *gzip = from->gzip;
    if (gzip->fault) return give_text_before_fault(from, room, size);
    struct inflate_state *inflater = &gzip->inflater;
    keyless_bytes packed = queue_bytes(&from->packed);
    inflater->next_in = (uint8_t *)packed.data;
    inflater->avail_in = (uint32_t)packed.size;
    inflater->next_out = (uint8_t *)room;
    inflater->avail_out = (uint32_t)size;
    int status = gzip->has_header ? isal_inflate(inflater) : isal_read_gzip_header(inflater, &gzip->header);
    gzip->has_header |= status == ISAL_DECOMP_OK;
    from->packed.used += packed.size - inflater->avail_in;
    const size_t given = size - inflater->avail_out;
    if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT) {
        gzip->fault = describe_gzip_fault(status);
        return given + give_text_before_fault(from, room + given, size - given);
    }
    if (inflater->block_state == ISAL_BLOCK_FINISH) {
        from->is_in_member = false;
        /* bgzip ends with an empty member, which alone tells a whole file from one that is cut between members. */
        from->awaits_bgzip_end = memcmp(gzip->extra, "BC", 2) == 0 && inflater->total_out > 0;
    }
    return given;
}

static void start_zstd(unpacker *from) {
    from->zstd_wants = LONGEST_MAGIC;
    if (!from->zstd) from->zstd = ZSTD_createDCtx();
    if (!from->zstd || ZSTD_isError(ZSTD_DCtx_reset(from->zstd, ZSTD_reset_session_only)) ||
        ZSTD_isError(ZSTD_DCtx_setParameter(from->zstd, ZSTD_d_windowLogMax, (int)from->window_bits)))
        refuse_for_memory(from);
}

static void refuse_zstd(unpacker *from, size_t result) {
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_frameParameter_windowTooLarge:
        set_fault(from,
                  "the zstd data needs a window above the %u MiB that this much memory allows; raise --memory, or "
                  "pipe it through `zstd -dc --long=31`",
                  1U << (from->window_bits - 20));
        break;
    case ZSTD_error_dictionary_wrong:
        set_fault(from, "the zstd data needs a dictionary; pipe it through `zstd -dc -D DICTIONARY`");
        break;
    case ZSTD_error_memory_allocation: refuse_for_memory(from); break;
    default: refuse_corrupt(from, ZSTD_getErrorName(result));
    }
}

/* Given only what it asks for, zstd decodes one block at a time. So a fault loses no block before it, and bytes_in
 * keeps pace with bytes_out. */
static size_t step_zstd(unpacker *from, char *room, size_t size) {
    keyless_bytes packed = queue_bytes(&from->packed);
    ZSTD_inBuffer in = {packed.data, packed.size < from->zstd_wants ? packed.size : from->zstd_wants, 0};
    ZSTD_outBuffer out = {room, size, 0};
    from->zstd_wants = ZSTD_decompressStream(from->zstd, &out, &in);
    from->packed.used += in.pos;
    from->is_in_member = from->zstd_wants > 0;
    if (ZSTD_isError(from->zstd_wants)) refuse_zstd(from, from->zstd_wants);
    return out.pos;
}

static const codec CODECS[] = {
    {"gzip", "\x1f\x8b\x08", 0, start_gzip, step_gzip, measure_bgzip_block},
    {"zstd", "\x28\xb5\x2f\xfd", 0, start_zstd, step_zstd, measure_zstd_frame},
    {"zstd", "\x50\x2a\x4d\x18", 0x0F, start_zstd, step_zstd, measure_zstd_frame}, /* a skippable frame */
};

/* Returns the codec whose magic agrees with `head` as far as both go, or NULL. */
static const codec *find_codec(keyless_bytes head) {
    const unsigned char *byte = head.data;
    for (const codec *kind = CODECS; head.size && kind < CODECS + sizeof CODECS / sizeof CODECS[0]; kind++) {
        size_t size = strnlen(kind->magic, head.size);
        if ((byte[0] & ~kind->free_bits) == (unsigned char)kind->magic[0] &&
            memcmp(byte + 1, kind->magic + 1, size - 1) == 0)
            return kind;
    }
    return NULL;
}

static bool read_packed(unpacker *from, problem *why) {
    const size_t before = queue_size(&from->packed);
    if (!stream_read(from->stream, queue_compact(&from->packed), READ_STEP, from->cancel, why)) return false;
    from->is_at_end = queue_size(&from->packed) == before;
    return true;
}

/* Whether the queue is too short to go on with. Between members, that is while it may yet become a magic. */
static bool is_starved(const unpacker *from) {
    keyless_bytes head = queue_bytes(&from->packed);
    if (from->is_in_member) return head.size == 0 && !from->may_hold_output;
    const codec *kind = find_codec(head);
    return head.size == 0 || (kind && head.size < strlen(kind->magic));
}

static void start_member(unpacker *from) {
    const codec *kind = find_codec(queue_bytes(&from->packed));
    if (kind) {
        from->codec = kind;
        from->is_in_member = true;
        kind->start_member(from);
    } else if (from->codec && from->codec->start_member == start_gzip && !from->packed.bytes.data[from->packed.used]) {
        from->packed.used++; /* tapes and block devices pad a file with zeros, which gzip itself ignores */
    } else if (from->codec) {
        set_fault(from, "other bytes follow the %s data; remove them, or give them as an input of their own",
                  from->codec->name);
    } else {
        from->is_plain = true;
    }
}

static void check_end(unpacker *from) {
    const bool is_cut = from->is_in_member || queue_size(&from->packed);
    if (!from->codec)
        from->is_plain = true;
    else if (is_cut || from->awaits_bgzip_end)
        set_fault(from, "the %s data is cut short; get a whole copy of the file", is_cut ? from->codec->name : "bgzip");
}

static size_t unpack_some(unpacker *from, buffer *out, size_t room) {
    size_t before = from->packed.used;
    size_t size = from->codec->step(from, buffer_reserve(out, room), room);
    from->may_hold_output = size == room;
    from->bytes_in += from->packed.used - before;
    from->bytes_out += size;
    out->size += size;
    return size;
}

void unpacker_load(unpacker *from, keyless_bytes members, unsigned window_bits) {
    buffer storage = from->packed.bytes;
    storage.size = 0;
    buffer_append(&storage, members.data, members.size);
    *from = (unpacker){.window_bits = window_bits, .packed.bytes = storage, .gzip = from->gzip, .zstd = from->zstd};
}

bool unpack_members(unpacker *from, buffer *out, size_t limit) {
    while (!is_starved(from) && !from->fault[0] && !from->is_plain && out->size <= limit) {
        if (from->is_in_member)
            unpack_some(from, out, READ_STEP);
        else
            start_member(from);
    }
    return !from->fault[0] && !from->is_in_member && queue_size(&from->packed) == 0;
}

/* Returns the size of the whole members that make the next batch. `wants_more` tells that reading may add to it. */
static size_t measure_batch(const unpacker *from, bool *wants_more) {
    const keyless_bytes packed = queue_bytes(&from->packed);
    const size_t limit = read_ahead_limit(from->ahead);
    size_t size = 0;
    *wants_more = false;
    for (uint64_t text = 0; text < BATCH_TEXT && size < BATCH_TEXT;) {
        const member_size next =
            from->codec->measure((keyless_bytes){(const char *)packed.data + size, packed.size - size});
        const uint64_t next_text = next.text == UNKNOWN_TEXT ? BATCH_TEXT : next.text;
        if (next_text > limit - text || next.packed > limit - size) break;
        *wants_more = next.is_cut && packed.size < limit && !from->is_at_end;
        if (next.packed == 0) break;
        size += next.packed;
        text += next_text;
    }
    return size;
}

/* Adds batches until the queue is full, or until something comes that cannot be part of one. */
static bool add_batches(unpacker *from, problem *why) {
    while (!read_ahead_is_full(from->ahead)) {
        bool wants_more;
        const size_t size = measure_batch(from, &wants_more);
        if (wants_more) {
            if (!read_packed(from, why)) return false;
        } else if (size > 0) {
            read_ahead_add(from->ahead, (keyless_bytes){queue_bytes(&from->packed).data, size}, from->window_bits);
            from->packed.used += size;
        } else {
            break;
        }
    }
    return true;
}

/* Takes back all the batches, to unpack the rest of the stream alone. So a fault is found and worded in one way, after
 * the same text, whatever the number of threads. */
static void stop_reading_ahead(unpacker *from) {
    buffer packed = {0};
    read_ahead_clear(from->ahead, &packed);
    queue_move(&from->packed, &packed, SIZE_MAX);
    buffer_free(&from->packed.bytes);
    from->packed = (byte_queue){.bytes = packed};
    from->ahead = NULL;
}

static size_t take_from_batch(unpacker *from, buffer *out, size_t room) {
    batch *first = read_ahead_first(from->ahead);
    if (!first->is_sound) {
        stop_reading_ahead(from);
        return 0;
    }
    if (first->text.used == 0) {
        from->bytes_in += first->unpacker.bytes_in;
        from->bytes_out += first->unpacker.bytes_out;
        if (from->codec->step == step_gzip) from->awaits_bgzip_end = first->unpacker.awaits_bgzip_end;
    }
    const size_t before = out->size;
    queue_move(&first->text, out, room);
    if (queue_size(&first->text) == 0) read_ahead_drop_first(from->ahead);
    return out->size - before;
}

bool unpacker_read(unpacker *from, buffer *out, problem *why) {
    size_t room = READ_STEP;
    while (room > 0 && !from->is_plain && !from->fault[0]) {
        /* The first member is never in a batch. Most files have no other, and its text can be parsed as it comes. */
        const bool reads_ahead = from->ahead && from->bytes_in > 0 && !from->is_in_member;
        if (reads_ahead && !add_batches(from, why)) return false;
        if (reads_ahead && !read_ahead_is_empty(from->ahead)) {
            room -= take_from_batch(from, out, room);
        } else if (!is_starved(from)) {
            if (from->is_in_member)
                room -= unpack_some(from, out, room);
            else
                start_member(from);
        } else if (room < READ_STEP) {
            break;
        } else if (from->is_at_end) {
            check_end(from);
            break;
        } else if (!read_packed(from, why)) {
            return false;
        }
    }
    if (!from->is_plain) return true;
    if (queue_size(&from->packed) == 0) return stream_read(from->stream, out, READ_STEP, from->cancel, why);
    queue_move(&from->packed, out, READ_STEP);
    return true;
}

void unpacker_free(unpacker *from) {
    if (from->ahead) read_ahead_clear(from->ahead, NULL);
    free(from->gzip);
    (void)ZSTD_freeDCtx(from->zstd);
    buffer_free(&from->packed.bytes);
}

static const codec *peek_codec(const stream *bytes) {
    char head[LONGEST_MAGIC];
    return find_codec((keyless_bytes){head, stream_peek(bytes, head, sizeof head)});
}

bool starts_as_zstd(const stream *bytes) {
    const codec *kind = stream_is_repeatable(bytes) ? peek_codec(bytes) : NULL;
    return kind && kind->step == step_zstd;
}

bool may_be_packed(const stream *bytes) { return !stream_is_repeatable(bytes) || peek_codec(bytes); }

bool has_inner_extension(const char *path, const char *extension) {
    if (!has_extension(path, ".gz") && !has_extension(path, ".bgz") && !has_extension(path, ".zst"))
        return has_extension(path, extension);
    size_t inner = (size_t)(strrchr(path, '.') - path), size = strlen(extension);
    return inner >= size && strncasecmp(path + inner - size, extension, size) == 0;
}
