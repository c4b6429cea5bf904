#include "input/sniff.h"

#include "support/bytes.h"

typedef struct container {
    const char *magic;
    const char *extension;
    const char *description;
    const char *advice;
} container;

static const container CONTAINERS[] = {
    {"\x1f\x8b\x08", ".gz", "compressed with gzip", "pipe it through `gzip -dc` and give '-' as the input"},
    {"\x28\xb5\x2f\xfd", ".zst", "compressed with zstd", "pipe it through `zstd -dc` and give '-' as the input"},
    {"\xfd\x37zXZ", ".xz", "compressed with xz", "pipe it through `xz -dc` and give '-' as the input"},
    {"BZh91AY&SY", ".bz2", "compressed with bzip2", "pipe it through `bzip2 -dc` and give '-' as the input"},
    {"PK\x03\x04", ".zip", "a zip archive or a spreadsheet", "unpack it, or save it as tab-separated UTF-8"},
};

/* Any bytes are valid in a binary format, so there the file's name must agree. */
static const container *find_container(const input *source, keyless_bytes head) {
    for (size_t i = 0; i < sizeof CONTAINERS / sizeof CONTAINERS[0]; i++)
        if (starts_with(head, bytes_of(CONTAINERS[i].magic)) &&
            (source->format->is_text || has_extension(source->stream.name, CONTAINERS[i].extension)))
            return &CONTAINERS[i];
    return NULL;
}

/* Keys of type bytes may start with anything, so for them it takes both the mark and the zero bytes of Latin text. */
static const char *wide_encoding(keyless_bytes head, keyless_key_type key_type) {
    const unsigned char *byte = head.data;
    if (starts_with(head, (keyless_bytes){"\xff\xfe\0\0", 4}) || starts_with(head, (keyless_bytes){"\0\0\xfe\xff", 4}))
        return "UTF-32";
    bool marked = starts_with(head, bytes_of("\xff\xfe")) || starts_with(head, bytes_of("\xfe\xff"));
    bool little = head.size >= 6 && byte[2] && !byte[3] && byte[4] && !byte[5];
    bool big = head.size >= 6 && !byte[2] && byte[3] && !byte[4] && byte[5];
    if (key_type == KEYLESS_KEY_BYTES) return marked && (little || big) ? "UTF-16" : NULL;
    if (marked) return "UTF-16";
    if (little) return "UTF-16LE";
    return big ? "UTF-16BE" : NULL;
}

bool check_first_bytes(const chunk *piece, keyless_bytes head, problem *why) {
    const char *name = piece->source->stream.name;
    if (keyless_has_magic(head.data, head.size))
        return fail(why, "%s: is a keyless table, not a file of records; are the input and the table swapped?", name);
    const container *wrapping = find_container(piece->source, head);
    if (wrapping) return fail(why, "%s: is %s; %s", name, wrapping->description, wrapping->advice);
    if (!piece->source->format->is_text || head.size == 0) return true;

    const char *encoding = wide_encoding(head, piece->set->options.key_type);
    if (encoding)
        return fail(why, "%s: is %s, not UTF-8; convert it with `iconv -f %s -t UTF-8`", name, encoding, encoding);
    if (!memchr(head.data, '\n', head.size) && memchr(head.data, '\r', head.size - 1))
        return fail(why, "%s: its lines end with a carriage return alone; convert it with `tr '\\r' '\\n'`", name);
    return true;
}
