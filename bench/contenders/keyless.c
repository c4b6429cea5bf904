/* keyless, as its users get it: the public header and the static library. BENCH_NAME tells the checkout's library from
 * the released one. */
#include "exclude.h"
#include "lookups.h"

static const keyless_table *reader_of(void *built) { return built; }

static void destroy(void *built) { bench_free_table(built); }

static const bench_contender contenders[] = {
    EVERY_METHOD(BENCH_NAME),
    ONE_SORT(BENCH_NAME "-exclude", excluding, MEMBERSHIP, INTEGERS),
};
BENCH_CONTENDERS(contenders)
