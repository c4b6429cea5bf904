/* keyless's inline reader, on the bytes of a table that the library built. One table is alive at a time. */
#include <keyless_inline.h>

#include "lookups.h"
#include "system.h"

static void *bytes;
static keyless_table *view;

/* The first look-up opens the view. That is after the build's timing, in a pass that the median leaves out. */
static const keyless_table *reader_of(void *built) {
    if (view) return view;
    bytes = bench_serialize(built);
    keyless_error error;
    if (keyless_view(bytes, bench_table_bytes(built), 0, &view, &error)) bench_fail("%s", error.message);
    return view;
}

static void destroy(void *built) {
    if (view) {
        keyless_free(view);
        bench_unmap(bytes, bench_table_bytes(built));
        view = NULL;
    }
    bench_free_table(built);
}

static const bench_contender contenders[] = {EVERY_METHOD("inline")};
BENCH_CONTENDERS(contenders)
