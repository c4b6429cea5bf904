#include "resources.h"

#include <inttypes.h>

#include "budget.h"
#include "exchange.h"
#include "support/platform.h"

enum {
    MIB = 1 << 20,
    MPI_BYTES = 32 * MIB,      /* its code, its tables and the shared memory that a rank touches */
    PEER_BYTES = 256 << 10,    /* what it holds for each other rank */
    LEAST_OWN = 88 * MIB,      /* leaves the share and the side what they need */
    LEAST_FOR_STEP = 16 * MIB, /* the library's minimum */
    SIDE_DIVISOR = 4,
    MESSAGE_DIVISOR = 8,
};

static uint64_t overhead(const team *ranks) { return MPI_BYTES + EXCHANGE_BYTES + (uint64_t)ranks->size * PEER_BYTES; }

static uint64_t least_cap(const team *ranks) { return (overhead(ranks) + LEAST_OWN + MIB - 1) / MIB * MIB; }

/* The most ranks that may run on any one of this rank's CPUs. A launcher may have bound each to its own. */
static unsigned count_rivals(MPI_Comm node) {
    unsigned allowed[MOST_CPUS], users[MOST_CPUS], most = 1;
    find_allowed_cpus(allowed);
    MPI_Allreduce(allowed, users, MOST_CPUS, MPI_UNSIGNED, MPI_SUM, node);
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
        if (allowed[cpu] && users[cpu] > most) most = users[cpu];
    return most;
}

void share_node(const team *ranks, arguments *given) {
    MPI_Comm node;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    const unsigned threads = keyless_available_threads() / count_rivals(node);
    const uint64_t memory = keyless_available_memory() / 2 / (unsigned)neighbours;
    MPI_Comm_free(&node);
    if (!given->input.threads) given->input.threads = threads ? threads : 1;
    if (!given->build.memory) given->build.memory = memory > least_cap(ranks) ? memory : least_cap(ranks);
}

bool divide_memory(const team *ranks, uint64_t cap, input_set *set, allowance *memory, problem *why) {
    if (cap < least_cap(ranks))
        return fail(why, "--memory is too small; each rank of this job needs at least %" PRIu64 "M",
                    least_cap(ranks) / MIB);
    keyless_options rest = {.memory = cap - overhead(ranks)};
    if (!share_memory(&rest, set, why)) return false;
    const uint64_t side = rest.memory / SIDE_DIVISOR;
    memory->side = side > LEAST_FOR_STEP ? side : LEAST_FOR_STEP;
    memory->message = rest.memory / MESSAGE_DIVISOR;
    const uint64_t taken = memory->side + memory->message + 2 * set->options.longest_record;
    memory->share = rest.memory - taken;
    return rest.memory >= taken + LEAST_FOR_STEP ||
           fail(why, "--memory is too small for %zu inputs; raise it, or join them", set->count);
}
