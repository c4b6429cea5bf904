// Solving one part of a `split`; read/split_layout.h has the idea.
//
// The nodes of all buckets form one chain, from the top of the stream down. The search goes along it depth first.
#include "construct/split/seeds.h"
#include "construct/split/solve.h"

enum {
    // Two keys with one hash stop the search, in about 1% of the attempts on a full part.
    HOPEFUL_ATTEMPTS = 6,
    MOST_ATTEMPTS = 16,
    // A search that gains fewer nodes than the second number in as many steps as the first has met such keys. It
    // usually gains about fifty times as many.
    STEPS_PER_CHECK = 1 << 13,
    LEAST_GAIN = 32,
};

// A split copies its children's keys to new arrays, so its own are still there if the search comes back to it. The
// arrays lie in a ring that stays in the cache. That holds the keys of at least FURTHEST_BACK nodes, and the chance
// that a search goes back so far is below 2^-60.
enum {
    BUCKET_ROOM = 6144, // for seven levels of the largest bucket, with the spare keys of each array
    RING_KEYS = 8 * BUCKET_ROOM,
    FURTHEST_BACK = 512,
    TWO_LEAVES = 2 * KL_SPLIT_LEAF, // the commonest split, which gets code of its own
};

typedef struct node {
    uint64_t untried; // the seeds of the present group that solve the node, and have not been followed yet
    uint32_t seed;
    uint32_t bit;                // where its seed starts in the stream
    uint32_t first, left, right; // where its keys are among the hashes, and those of its children
    uint16_t keys;
    uint8_t own_bits;
} node;

// What does not depend on the keys.
typedef struct tables {
    kl_split_shapes shapes;
    kl_lane_orders orders;
    uint16_t cuts[KL_SPLIT_LARGEST_NODE + 1];
} tables;

typedef struct split_solver {
    const kl_parts_plan *plan;
    const kl_part *part;
    kl_split_entry entry;
    tables *tables;
    uint32_t *starts; // of the buckets
    uint32_t *hashes; // the keys by bucket, and then the ring
    uint32_t *draws;
    node *nodes, *end; // the first is no node of a tree, and stands for the start of the chain
} split_solver;

KL_INLINE uint32_t bucket_of(const kl_parts_plan *plan, uint64_t high) {
    return (uint32_t)kl_mulhi(high << plan->part_bits, plan->parameter);
}

static void sort_keys(const split_solver *solver) {
    const kl_parts_plan plan = *solver->plan;
    const kl_part part = *solver->part;
    const uint64_t salt = solver->entry.salt;
    uint32_t *next = memset(solver->starts, 0, (plan.parameter + 2) * sizeof *next);
    for (size_t i = 0; i < part.count; i++) next[bucket_of(&plan, part.records[i * part.shape.words]) + 2]++;
    for (size_t i = 2; i < plan.parameter + 2; i++) next[i] += next[i - 1];
    for (size_t i = 0; i < part.count; i++) {
        const kl_signature signature = kl_record_signature(part.records + i * part.shape.words, part.shape);
        solver->hashes[next[bucket_of(&plan, signature.high) + 1]++] = kl_split_hash(signature, salt);
    }
}

// Returns false if the keys crowd together.
static bool write_drifts(const split_solver *solver, uint8_t *drifts) {
    for (uint32_t bucket = 0; bucket <= solver->plan->parameter; bucket++) {
        const uint32_t first = solver->starts[bucket];
        const uint32_t drift = first - kl_split_expected(bucket, solver->entry.stride) + KL_SPLIT_NO_DRIFT;
        if (drift >> KL_SPLIT_DRIFT_BITS || solver->starts[bucket + 1] - first > KL_SPLIT_LARGEST_NODE) return false;
        kl_flip_bits(drifts, (uint64_t)bucket * KL_SPLIT_DRIFT_BITS, drift);
    }
    return true;
}

static uint32_t take_room(uint32_t *room, uint32_t keys) {
    const uint32_t first = *room;
    *room += (uint32_t)kl_round_up(keys + KL_SPARE_KEYS, KL_SPARE_KEYS);
    return first;
}

// Lists a tree's nodes: each before its left subtree, and that before its right one.
static void list_tree(split_solver *solver, kl_split_node root, uint32_t *room) {
    kl_split_node waiting[KL_SPLIT_USUAL_DEPTH + 2] = {root};
    for (size_t count = 1; count;) {
        const kl_split_node next = waiting[--count];
        if (next.keys < 2) continue;
        node *added = solver->end++;
        *added = (node){.bit = next.at / KL_SPLIT_TICKS, .first = next.first, .keys = (uint16_t)next.keys};
        added->own_bits = (uint8_t)kl_min(added[-1].bit - added->bit, KL_SPLIT_SEED_BITS);
        const uint32_t shape = solver->tables->shapes.of[next.keys], left = kl_split_left_keys(shape);
        if (!left) continue;
        added->left = take_room(room, left);
        added->right = take_room(room, next.keys - left);
        waiting[count++] = (kl_split_node){next.at - kl_split_to_right(shape), added->right, next.keys - left};
        waiting[count++] = (kl_split_node){next.at - kl_split_to_left(shape), added->left, left};
    }
}

static void list_chain(split_solver *solver) {
    const uint32_t ring = (uint32_t)kl_round_up(solver->entry.keys, KL_SPARE_KEYS);
    uint32_t room = ring;
    solver->nodes[0] = (node){.bit = UINT32_MAX};
    solver->end = solver->nodes + 1;
    for (uint64_t bucket = solver->plan->parameter; bucket--;) {
        const uint32_t first = solver->starts[bucket], end = solver->starts[bucket + 1];
        if (room + BUCKET_ROOM > ring + RING_KEYS) room = ring;
        list_tree(solver, (kl_split_node){kl_split_root_at(end), first, end - first}, &room);
    }
}

// Tries the seeds from the node's present one to the end of their group, as far as its own bits reach.
KL_INLINE uint64_t try_group(const split_solver *solver, const node *at) {
    const uint32_t *hashes = solver->hashes + at->first, salt = kl_split_group_salt(at->seed);
    const unsigned keys = at->keys, first = at->seed % KL_SPLIT_GROUP;
    const unsigned count = (unsigned)kl_min(1u << at->own_bits, KL_SPLIT_GROUP);
    uint64_t works;
    if (keys == KL_SPLIT_LEAF)
        works = kl_try_leaf(hashes, KL_SPLIT_LEAF, salt);
    else if (keys == TWO_LEAVES)
        works = kl_try_split(hashes, TWO_LEAVES, kl_split_cut(TWO_LEAVES), salt, first, count, solver->draws);
    else if (keys > KL_SPLIT_LEAF)
        works = kl_try_split(hashes, keys, solver->tables->cuts[keys], salt, first, count, solver->draws);
    else
        works = kl_try_leaf(hashes, keys, salt);
    return works & UINT64_MAX >> (KL_SPLIT_GROUP - count) << first;
}

KL_INLINE uint32_t next_group(const node *at) { return (at->seed | (KL_SPLIT_GROUP - 1)) + 1; }
KL_INLINE bool is_exhausted(const node *at) { return !at->untried && !(next_group(at) & ((1u << at->own_bits) - 1)); }

KL_INLINE void follow_next_seed(const split_solver *solver, node *at) {
    at->seed = at->seed / KL_SPLIT_GROUP * KL_SPLIT_GROUP + kl_lowest_one(at->untried);
    at->untried &= at->untried - 1;
    const kl_lane_orders *orders = &solver->tables->orders;
    uint32_t *own = solver->hashes + at->first, *left = solver->hashes + at->left, *right = solver->hashes + at->right;
    if (at->keys == TWO_LEAVES)
        kl_divide_keys(orders, own, TWO_LEAVES, kl_split_cut(TWO_LEAVES), at->seed, left, right);
    else if (at->keys > KL_SPLIT_LEAF)
        kl_divide_keys(orders, own, at->keys, solver->tables->cuts[at->keys], at->seed, left, right);
}

// Each step tries one group of seeds. It then goes on to the next node, or back to the last that has seeds left.
static bool search(const split_solver *shared) {
    const split_solver solver = *shared;
    node *at = solver.nodes + 1;
    const node *furthest = at, *checked = at;
    if (at == solver.end) return true;
    at->seed = 0;
    for (uint32_t steps = 1;; steps++) {
        if (KL_UNLIKELY(steps % STEPS_PER_CHECK == 0)) {
            if (furthest - checked < LEAST_GAIN) return false;
            checked = furthest;
        }
        furthest = at > furthest ? at : furthest;
        at->untried = try_group(&solver, at);
        while (is_exhausted(at)) {
            at--;
            if (at == solver.nodes || furthest - at > FURTHEST_BACK) return false;
        }
        if (!at->untried) {
            at->seed = next_group(at);
            continue;
        }
        follow_next_seed(&solver, at);
        if (++at == solver.end) return true;
        at->seed = at[-1].seed << at->own_bits & ((1 << KL_SPLIT_SEED_BITS) - 1);
    }
}

static void write_stream(const split_solver *solver, uint8_t *stream) {
    for (const node *at = solver->nodes + 1; at < solver->end; at++)
        kl_flip_bits(stream, at->bit, at->seed & kl_low_mask(at->own_bits));
}

// Looks up every key, and writes its check at its number.
static void write_cells(const split_solver *solver, uint8_t *body, kl_split_walks *walks) {
    const kl_parts_plan *plan = solver->plan;
    const kl_part part = *solver->part;
    memset(walks, 0, sizeof *walks);
    uint8_t *stream = body + kl_split_drift_bytes(plan->parameter);
    uint8_t *cells = stream + kl_split_stream_bytes(solver->entry.keys);
    for (size_t first = 0; first < part.count; first += KL_SPLIT_BLOCK) {
        const uint64_t *records = part.records + first * part.shape.words;
        const size_t count = kl_min(part.count - first, KL_SPLIT_BLOCK);
        for (size_t i = 0; i < count; i++) {
            const kl_signature signature = kl_record_signature(records + i * part.shape.words, part.shape);
            kl_start_split_walk(walks, i, &solver->entry, stream, bucket_of(plan, signature.high), signature);
        }
        kl_finish_split_walks(&solver->tables->shapes, kl_split_drift_bytes(plan->parameter), walks, count);
        for (size_t i = 0; i < count; i++) {
            const kl_signature signature = kl_record_signature(records + i * part.shape.words, part.shape);
            kl_flip_cell(&plan->cell, cells, walks->first[i], kl_make_cell(&plan->cell, signature, 0));
        }
    }
}

static void make_tables(tables *made, uint64_t part_keys) {
    kl_make_split_shapes(&made->shapes, part_keys);
    kl_make_lane_orders(&made->orders);
    for (uint32_t keys = KL_SPLIT_LEAF + 1; keys <= kl_min(part_keys, KL_SPLIT_LARGEST_NODE); keys++)
        made->cuts[keys] = kl_split_cut(keys);
}

size_t KL_KERNEL(kl_solve_split)(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution) {
    const uint32_t capacity = (uint32_t)kl_part_capacity(plan->keys, plan->part_bits), keys = (uint32_t)part->count;
    const uint64_t buckets = plan->parameter;
    split_solver solver = {plan, part,
                           .entry = {.keys = keys, .stride = (uint32_t)((keys << KL_SPLIT_STRIDE_BITS) / buckets)}};
    solver.tables = kl_carve(work, 1, sizeof *solver.tables);
    solver.starts = kl_carve(work, buckets + 2, sizeof *solver.starts);
    solver.hashes = kl_carve(work, capacity + KL_SPARE_KEYS + RING_KEYS, sizeof *solver.hashes);
    solver.draws = kl_carve(work, KL_SPLIT_LARGEST_NODE + KL_SPARE_KEYS, sizeof *solver.draws);
    solver.nodes = kl_carve(work, 2 * capacity / KL_SPLIT_LEAF + buckets + 2, sizeof *solver.nodes);
    kl_split_walks *walks = kl_carve(work, 1, sizeof *walks);
    *solution = kl_carve(
        work, sizeof solver.entry + kl_split_body_bytes(buckets, capacity, plan->cell.bits) + KL_CELL_PADDING, 1);
    if (!work->block) return 0;

    make_tables(solver.tables, keys);
    const size_t body_bytes = kl_split_body_bytes(buckets, keys, plan->cell.bits);
    uint8_t *body = memset(*solution + sizeof solver.entry, 0, body_bytes + KL_CELL_PADDING);
    // Repeats fail every attempt. Giving up by mistake starts all the parts again, which matters less if they are few.
    const uint64_t attempts = plan->is_distinct ? MOST_ATTEMPTS : kl_min(2 + plan->part_bits, HOPEFUL_ATTEMPTS);
    for (uint64_t attempt = 0; attempt < attempts; attempt++) {
        solver.entry.salt = kl_salt(attempt);
        sort_keys(&solver);
        if (attempt == 0 && !write_drifts(&solver, body)) return 0;
        if (attempt == 0) list_chain(&solver);
        if (!search(&solver)) continue;
        write_stream(&solver, body + kl_split_drift_bytes(buckets));
        if (plan->cell.bits) write_cells(&solver, body, walks);
        memcpy(*solution, &solver.entry, sizeof solver.entry);
        return sizeof solver.entry + body_bytes;
    }
    return 0;
}
