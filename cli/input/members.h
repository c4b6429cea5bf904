/* Finds where bgzip blocks and zstd frames end, without decompressing them. Damaged data may give wrong sizes. */
#ifndef KEYLESS_CLI_MEMBERS_H
#define KEYLESS_CLI_MEMBERS_H

#include <keyless.h>

typedef struct member_size {
    size_t packed; /* 0 if it is not known */
    uint64_t text; /* UNKNOWN_TEXT if the member does not say */
    bool is_cut;   /* more bytes may tell the size */
} member_size;

#define UNKNOWN_TEXT UINT64_MAX

/* Each measures the member at the start of `bytes`. */
member_size measure_bgzip_block(keyless_bytes bytes);
member_size measure_zstd_frame(keyless_bytes bytes);

#endif
