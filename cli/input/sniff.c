#include "input/sniff.h"

#include "support/bytes.h"

typedef struct foreign_format {
    keyless_bytes magic;
    size_t offset;
    const char *extension; /* or NULL */
    const char *description;
    const char *advice;
} foreign_format;

#define MAGIC(text) {text, sizeof(text) - 1}
#define PIPE(command) "pipe it in, as in `" command " | keyless ... -`"
#define DUCKDB(table) PIPE("duckdb -csv -c \"from " table "\"") ", with --key"
#define ARROW(function)                                                                                                \
    "convert it, as in `python -c \"import polars; polars." function "('FILE').write_csv('out.csv')\"`"

/* One layer of gzip or zstd has been removed by now. Each magic is one that no line of text starts with. */
static const foreign_format FOREIGN_FORMATS[] = {
    {MAGIC("\x1f\x8b\x08"), 0, ".gz", "compressed twice", PIPE("gzip -dc FILE")},
    {MAGIC("\x28\xb5\x2f\xfd"), 0, ".zst", "compressed twice", PIPE("zstd -dc FILE")},
    {MAGIC("\xfd\x37zXZ\0"), 0, ".xz", "compressed with xz", PIPE("xz -dc FILE")},
    {MAGIC("\x5d\0\0\x80\0"), 0, ".lzma", "compressed with lzma", PIPE("xz -dc FILE")},
    {MAGIC("1AY&SY"), 4, ".bz2", "compressed with bzip2", PIPE("bzip2 -dc FILE")},       /* after "BZh" and the level */
    {MAGIC("\x17rE8P\x90"), 4, ".bz2", "compressed with bzip2", PIPE("bzip2 -dc FILE")}, /* empty */
    {MAGIC("\x04\x22\x4d\x18"), 0, ".lz4", "compressed with lz4", PIPE("lz4 -dc FILE")},
    {MAGIC("\x02\x21\x4c\x18"), 0, ".lz4", "compressed with lz4", PIPE("lz4 -dc FILE")},
    {MAGIC("LZIP\1"), 0, ".lz", "compressed with lzip", PIPE("lzip -dc FILE")},
    {MAGIC("\x89LZO\0"), 0, ".lzo", "compressed with lzop", PIPE("lzop -dc FILE")},
    {MAGIC("\x1f\x9d\x90"), 0, ".Z", "compressed with compress", PIPE("gzip -dc FILE")},
    {MAGIC("\xff\6\0\0sNaPpY"), 0, ".sz", "compressed with Snappy", PIPE("snzip -dc FILE")},
    {MAGIC("PK\3\4"), 0, ".zip", "a zip archive or a spreadsheet (xlsx, ods)",
     "save a spreadsheet as CSV; for an archive, " PIPE("unzip -p FILE MEMBER")},
    {MAGIC("\xd0\xcf\x11\xe0\xa1\xb1"), 0, ".xls", "an xls spreadsheet or another Office file", "save it as CSV"},
    {MAGIC("7z\xbc\xaf\x27\x1c"), 0, ".7z", "a 7z archive", PIPE("7z x -so FILE MEMBER")},
    {MAGIC("Rar!\x1a\7"), 0, ".rar", "a RAR archive", PIPE("unrar p -inul FILE MEMBER")},
    {MAGIC("\0ustar"), 256, ".tar", "a tar archive", PIPE("tar -xOf FILE MEMBER")},
    {MAGIC("PAR1\x15"), 0, ".parquet", "a Parquet file", DUCKDB("read_parquet('FILE')")},
    {MAGIC("ARROW1\0\0"), 0, ".arrow", "an Arrow (Feather) file", ARROW("read_ipc")},
    {MAGIC("\xff\xff\xff\xff"), 0, ".arrows", "an Arrow stream", ARROW("read_ipc_stream")},
    {MAGIC("Obj\1"), 0, ".avro", "an Avro file", ARROW("read_avro")},
    {MAGIC("SQLite format 3\0"), 0, NULL, "an SQLite database",
     PIPE("sqlite3 -csv -header FILE 'select * from TABLE'") ", with --key"},
    {MAGIC("\x93NUMPY"), 0, ".npy", "a NumPy array",
     "save its numbers with `array.astype('<u8').tofile('keys.u64le')`"},
    {MAGIC("\x89HDF\r\n\x1a\n"), 0, NULL, "an HDF5 file", "export its data as CSV"},
    {MAGIC("BAM\1"), 0, ".bam", "a BAM file", PIPE("samtools fastq FILE")},
    {MAGIC("CRAM\2"), 0, ".cram", "a CRAM file", PIPE("samtools fastq FILE")},
    {MAGIC("CRAM\3"), 0, ".cram", "a CRAM file", PIPE("samtools fastq FILE")},
    {MAGIC("BCF\2"), 0, ".bcf", "a BCF file", PIPE("bcftools view -H FILE") ", with --key"},
    {MAGIC("\x43\x27\x41\x1a"), 0, ".2bit", "a 2bit file", PIPE("twoBitToFa FILE stdout")},
};

typedef struct byte_order_mark {
    keyless_bytes bytes;
    const char *encoding; /* one that keeps the mark, for the decoder to drop */
    bool is_weak;         /* so short that a key of type bytes may well start with it */
} byte_order_mark;

static const byte_order_mark MARKS[] = {
    {{"\xef\xbb\xbf", 3}, NULL, false},       {{"\xff\xfe\0\0", 4}, "UTF-32LE", false},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE", false}, {{"\xff\xfe", 2}, "UTF-16LE", true},
    {{"\xfe\xff", 2}, "UTF-16BE", true},
};

enum { MARK_COUNT = sizeof MARKS / sizeof MARKS[0], THREE_UNITS = 6, SURE_MAGIC_SIZE = 6 };

static bool has_magic(keyless_bytes head, const foreign_format *kind) {
    const char *start = head.data;
    return head.size > kind->offset && starts_with(bytes_between(start + kind->offset, start + head.size), kind->magic);
}

/* Any bytes are valid in a binary format, so there a short magic counts only if the file's name agrees. */
static const foreign_format *find_foreign_format(const input *source, keyless_bytes head) {
    for (size_t i = 0; i < sizeof FOREIGN_FORMATS / sizeof FOREIGN_FORMATS[0]; i++) {
        const foreign_format *kind = &FOREIGN_FORMATS[i];
        const bool is_sure = source->format->is_text || kind->magic.size >= SURE_MAGIC_SIZE;
        if (has_magic(head, kind) && (is_sure || has_extension(source->stream.name, kind->extension))) return kind;
    }
    return NULL;
}

/* Returns the UTF-16 in which the second and third characters are Latin ones, or NULL. */
static const char *latin_utf16(keyless_bytes head) {
    const unsigned char *byte = head.data;
    if (head.size < THREE_UNITS) return NULL;
    if (byte[2] && !byte[3] && byte[4] && !byte[5]) return "UTF-16LE";
    return !byte[2] && byte[3] && !byte[4] && byte[5] ? "UTF-16BE" : NULL;
}

static bool needs_latin_text(const byte_order_mark *mark, keyless_key_type key_type) {
    return mark->is_weak && key_type == KEYLESS_KEY_BYTES;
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

bool is_patch(keyless_bytes head) { return starts_with(head, bytes_of("\x89KLP\r\n\x1a\n")); }

bool check_first_bytes(const input_options *options, const input *source, keyless_bytes head, problem *why) {
    const char *name = source->stream.name;
    if (keyless_has_magic(head.data, head.size))
        return fail(why, "%s: is a keyless table, not a file of records; are the input and the table swapped?", name);
    if (is_patch(head))
        return fail(why, "%s: is a keyless patch, not a file of records; give it to `keyless update TABLE --apply`",
                    name);
    const foreign_format *kind = find_foreign_format(source, head);
    if (kind) return fail(why, "%s: is %s, which keyless does not read; %s", name, kind->description, kind->advice);

    const char *encoding = source->format->is_text && options->key_type != KEYLESS_KEY_BYTES ? latin_utf16(head) : NULL;
    return !encoding || fail(why, "%s: looks like %s, not UTF-8; give --encoding %s", name, encoding, encoding);
}
