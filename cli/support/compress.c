#include "support/compress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    GZIP_LEVEL = Z_BEST_SPEED,         /* even this level takes longer than the rest of a query */
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* adding 16 asks zlib for gzip's header and trailer */
    GZIP_MEMORY_LEVEL = 8,             /* zlib's default */
};

static bool append_gzip_member(keyless_bytes text, buffer *out) {
    z_stream state = {.next_in = text.data, .avail_in = (uInt)text.size};
    if (deflateInit2(&state, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    state.avail_out = (uInt)deflateBound(&state, text.size);
    state.next_out = buffer_reserve(out, state.avail_out);
    const bool is_whole = deflate(&state, Z_FINISH) == Z_STREAM_END;
    out->size += state.total_out;
    (void)deflateEnd(&state);
    return is_whole;
}

static bool append_zstd_frame(keyless_bytes text, buffer *out) {
    ZSTD_CCtx *state = ZSTD_createCCtx();
    if (!state) return false;
    (void)ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
    const size_t room = ZSTD_compressBound(text.size);
    const size_t size = ZSTD_compress2(state, buffer_reserve(out, room), room, text.data, text.size);
    (void)ZSTD_freeCCtx(state);
    if (ZSTD_isError(size)) return false;
    out->size += size;
    return true;
}

bool compress_block(compression method, keyless_bytes text, buffer *out) {
    return method == COMPRESSION_GZIP ? append_gzip_member(text, out) : append_zstd_frame(text, out);
}
