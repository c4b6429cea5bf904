#include "lookups.h"

#ifdef READER_AVX2_COPY
#define LOOKUPS keyless_avx2_lookups
#else
#define LOOKUPS keyless_portable_lookups
#endif

const keyless_lookups LOOKUPS = {keyless_get_many_columns, keyless_get_many_u64, keyless_get_u64, keyless_get_bytes,
                                 keyless_read_column};
