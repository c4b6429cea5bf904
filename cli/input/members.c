#include "input/members.h"

#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

/* The layout is that of section 4.1 in the SAM specification. */
enum { BGZIP_FIELD_AT = 12, BGZIP_SIZE_AT = 16, BGZIP_HEADER = 18, BGZIP_TRAILER = 8 };

member_size measure_bgzip_block(keyless_bytes bytes) {
    const char *block = bytes.data;
    if (bytes.size < BGZIP_HEADER) return (member_size){.is_cut = true};
    if (memcmp(block, "\x1f\x8b\x08\x04", 4) != 0 || memcmp(block + BGZIP_FIELD_AT, "BC\x02\x00", 4) != 0)
        return (member_size){0};
    uint16_t last_offset;
    memcpy(&last_offset, block + BGZIP_SIZE_AT, sizeof last_offset);
    const size_t packed = (size_t)last_offset + 1;
    if (packed < BGZIP_HEADER + BGZIP_TRAILER) return (member_size){0};
    if (packed > bytes.size) return (member_size){.is_cut = true};
    uint32_t text;
    memcpy(&text, block + packed - sizeof text, sizeof text);
    return (member_size){.packed = packed, .text = text};
}

member_size measure_zstd_frame(keyless_bytes bytes) {
    const uint64_t stated = ZSTD_getFrameContentSize(bytes.data, bytes.size);
    const uint64_t text =
        stated == ZSTD_CONTENTSIZE_UNKNOWN || stated == ZSTD_CONTENTSIZE_ERROR ? UNKNOWN_TEXT : stated;
    const size_t packed = ZSTD_findFrameCompressedSize(bytes.data, bytes.size);
    if (!ZSTD_isError(packed)) return (member_size){.packed = packed, .text = text};
    return (member_size){.text = text, .is_cut = ZSTD_getErrorCode(packed) == ZSTD_error_srcSize_wrong};
}
