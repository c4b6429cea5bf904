#include "input/sniff.h"

#include "support/bytes.h"

typedef struct container {
    const char *magic;
    const char *extension;
    const char *description;
    const char *advice;
} container;

/* One layer of gzip or zstd has been removed by now. */
static const container CONTAINERS[] = {
    {"\x1f\x8b\x08", ".gz", "compressed twice", "pipe it through `zstd -dc` or `gzip -dc` and give '-' as the input"},
    {"\x28\xb5\x2f\xfd", ".zst", "compressed twice", "pipe it through `zstd -dc` and give '-' as the input"},
    {"\xfd\x37zXZ", ".xz", "compressed with xz", "pipe it through `xz -dc` and give '-' as the input"},
    {"BZh91AY&SY", ".bz2", "compressed with bzip2", "pipe it through `bzip2 -dc` and give '-' as the input"},
    {"PK\x03\x04", ".zip", "a zip archive or a spreadsheet", "unpack it, or save it as CSV"},
};

typedef struct byte_order_mark {
    keyless_bytes bytes;
    const char *encoding; /* one that keeps the mark, for the chunker to skip */
    bool is_weak;         /* so short that a key of type bytes may well start with it */
} byte_order_mark;

static const byte_order_mark MARKS[] = {
    {{"\xef\xbb\xbf", 3}, NULL, false},       {{"\xff\xfe\0\0", 4}, "UTF-32LE", false},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE", false}, {{"\xff\xfe", 2}, "UTF-16LE", true},
    {{"\xfe\xff", 2}, "UTF-16BE", true},
};

enum { MARK_COUNT = sizeof MARKS / sizeof MARKS[0], THREE_UNITS = 6, TAR_MAGIC_OFFSET = 257 };

/* Any bytes are valid in a binary format, so there the file's name must agree. */
static const container *find_container(const input *source, keyless_bytes head) {
    for (size_t i = 0; i < sizeof CONTAINERS / sizeof CONTAINERS[0]; i++)
        if (starts_with(head, bytes_of(CONTAINERS[i].magic)) &&
            (source->format->is_text || has_extension(source->stream.name, CONTAINERS[i].extension)))
            return &CONTAINERS[i];
    return NULL;
}

/* The name of a tar archive's first file is padded with zero bytes, up to the magic. */
static bool is_tar(keyless_bytes head) {
    const char *start = head.data;
    return head.size > TAR_MAGIC_OFFSET &&
           starts_with(bytes_between(start + TAR_MAGIC_OFFSET - 1, start + head.size), (keyless_bytes){"\0ustar", 6});
}

/* The UTF-16 in which the second and third characters are Latin ones, or NULL. */
static const char *latin_utf16(keyless_bytes head) {
    const unsigned char *byte = head.data;
    if (head.size < THREE_UNITS) return NULL;
    if (byte[2] && !byte[3] && byte[4] && !byte[5]) return "UTF-16LE";
    return !byte[2] && byte[3] && !byte[4] && byte[5] ? "UTF-16BE" : NULL;
}

static bool needs_latin_text(const byte_order_mark *mark, keyless_key_type key_type) {
    return mark->is_weak && key_type == KEYLESS_KEY_BYTES;
}

size_t byte_order_mark_size(keyless_bytes text) {
    keyless_bytes mark = bytes_of("\xef\xbb\xbf");
    return starts_with(text, mark) ? mark.size : 0;
}

bool may_become_mark(keyless_bytes head, keyless_key_type key_type) {
    for (const byte_order_mark *mark = MARKS; mark < MARKS + MARK_COUNT; mark++) {
        size_t needed = needs_latin_text(mark, key_type) ? THREE_UNITS : mark->bytes.size;
        if (head.size < needed && (starts_with(mark->bytes, head) || starts_with(head, mark->bytes))) return true;
    }
    return false;
}

const char *choose_encoding(keyless_bytes head, const input_options *options) {
    for (const byte_order_mark *mark = MARKS; mark < MARKS + MARK_COUNT; mark++)
        if (starts_with(head, mark->bytes) && (!needs_latin_text(mark, options->key_type) || latin_utf16(head)))
            return mark->encoding;
    return options->encoding;
}

bool check_first_bytes(const chunk *piece, keyless_bytes head, problem *why) {
    const char *name = piece->source->stream.name;
    if (keyless_has_magic(head.data, head.size))
        return fail(why, "%s: is a keyless table, not a file of records; are the input and the table swapped?", name);
    const container *wrapping = find_container(piece->source, head);
    if (wrapping) return fail(why, "%s: is %s; %s", name, wrapping->description, wrapping->advice);
    if (!piece->source->format->is_text) return true;
    if (is_tar(head)) return fail(why, "%s: is a tar archive; unpack it, and name the files in it", name);

    const char *encoding = piece->set->options.key_type == KEYLESS_KEY_BYTES ? NULL : latin_utf16(head);
    return !encoding || fail(why, "%s: looks like %s, not UTF-8; give --encoding %s", name, encoding, encoding);
}
