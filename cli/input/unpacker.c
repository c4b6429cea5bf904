#include "input/unpacker.h"

#include <igzip_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <zstd.h>
#include <zstd_errors.h>

#define set_fault(from, ...) (void)snprintf((from)->fault, sizeof(from)->fault, __VA_ARGS__)

enum { LONGEST_MAGIC = 4 };

typedef struct codec {
    const char *name;
    const char *magic;
    unsigned char free_bits; /* of the magic's first byte */
    void (*start_member)(unpacker *from);
    /* Uses some of the queue, fills some of the room, and returns how much. It may end the member, or set a fault. */
    size_t (*step)(unpacker *from, char *room, size_t size);
} codec;

typedef struct gzip_state {
    struct inflate_state inflater;
    struct isal_gzip_header header;
    bool has_header;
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

static size_t step_gzip(unpacker *from, char *room, size_t size) {
    gzip_state *gzip = from->gzip;
    struct inflate_state *inflater = &gzip->inflater;
    keyless_bytes packed = queue_bytes(&from->packed);
    inflater->next_in = (uint8_t *)packed.data;
    inflater->avail_in = (uint32_t)packed.size;
    inflater->next_out = (uint8_t *)room;
    inflater->avail_out = (uint32_t)size;
    int status = gzip->has_header ? isal_inflate(inflater) : isal_read_gzip_header(inflater, &gzip->header);
    gzip->has_header |= status == ISAL_DECOMP_OK;
    from->packed.used += packed.size - inflater->avail_in;
    if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT) {
        refuse_corrupt(from, describe_gzip_fault(status));
    } else if (inflater->block_state == ISAL_BLOCK_FINISH) {
        from->is_in_member = false;
        /* bgzip ends with an empty member, which alone tells a whole file from one that is cut between members. */
        from->awaits_bgzip_end = memcmp(gzip->extra, "BC", 2) == 0 && inflater->total_out > 0;
    }
    return size - inflater->avail_out;
}

static void start_zstd(unpacker *from) {
    from->zstd_wants = LONGEST_MAGIC;
    if (from->zstd) return;
    from->zstd = ZSTD_createDCtx();
    if (!from->zstd || ZSTD_isError(ZSTD_DCtx_setParameter(from->zstd, ZSTD_d_windowLogMax, (int)from->window_bits)))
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
    {"gzip", "\x1f\x8b\x08", 0, start_gzip, step_gzip},
    {"zstd", "\x28\xb5\x2f\xfd", 0, start_zstd, step_zstd},
    {"zstd", "\x50\x2a\x4d\x18", 0x0F, start_zstd, step_zstd}, /* a skippable frame */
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

bool unpacker_read(unpacker *from, buffer *out, problem *why) {
    size_t room = READ_STEP;
    while (room > 0 && !from->is_plain && !from->fault[0]) {
        if (!is_starved(from)) {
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
    free(from->gzip);
    (void)ZSTD_freeDCtx(from->zstd);
    buffer_free(&from->packed.bytes);
}

bool may_be_packed(const stream *bytes) {
    char head[LONGEST_MAGIC];
    return !stream_is_repeatable(bytes) || find_codec((keyless_bytes){head, stream_peek(bytes, head, sizeof head)});
}

bool has_inner_extension(const char *path, const char *extension) {
    if (!has_extension(path, ".gz") && !has_extension(path, ".bgz") && !has_extension(path, ".zst"))
        return has_extension(path, extension);
    size_t inner = (size_t)(strrchr(path, '.') - path), size = strlen(extension);
    return inner >= size && strncasecmp(path + inner - size, extension, size) == 0;
}
