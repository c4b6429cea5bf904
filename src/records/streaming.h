// Writing to memory past the caches.
#ifndef KL_RECORDS_STREAMING_H
#define KL_RECORDS_STREAMING_H

#include "read/vectors.h"

// Copies whole cache lines to an aligned place without reading it first. kl_finish_streaming publishes them.
KL_INLINE void kl_stream(void *to, const void *from, size_t bytes) {
#if defined(__SANITIZE_THREAD__) // which does not see streaming stores
    memcpy(to, from, bytes);
#elif defined(__AVX2__)
    for (size_t i = 0; i < bytes / 32; i++) _mm256_stream_si256((__m256i *)to + i, ((const __m256i *)from)[i]);
#elif defined(__SSE2__)
    for (size_t i = 0; i < bytes / 16; i++) _mm_stream_si128((__m128i *)to + i, ((const __m128i *)from)[i]);
#else
    memcpy(to, from, bytes);
#endif
}

KL_INLINE void kl_finish_streaming(void) {
#if defined(__SSE2__)
    _mm_sfence();
#endif
}

#endif
