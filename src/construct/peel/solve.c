// Planning and solving the parts of a `peel`; read/peel.h has the idea.
//
// Each cell keeps the sum of a word from every key that touches it. When one key is left, that word tells where the
// key's other two cells are, so peeling never goes back to the keys.
#include "construct/methods.h"
#include "read/peel.h"

// Parts of half this size still need under 1.16 cells per key.
enum { MOST_PART_KEYS = 1 << 20 };

// 16 * log2(x), to within 2 below.
static uint64_t sixteenths_of_log(uint64_t x) {
    const unsigned whole = kl_bit_width(x / 2);
    return 16 * whole + (x * 16 >> whole) % 16;
}

// The cells that a part of this many keys gets at an attempt, less the last two segments. The rules below fail often at
// some sizes, so every second attempt has another segment, or 1% more cells.
static uint32_t count_starts(const kl_parts_plan *plan, uint64_t keys, unsigned attempt) {
    const uint64_t per_thousand =
        kl_max(875 + 79730 / sixteenths_of_log(kl_max(plan->keys >> plan->part_bits, 2)), 1125);
    const uint64_t segments = kl_divide_up(keys * per_thousand / 1000, (uint64_t)1 << plan->parameter);
    return (uint32_t)((kl_max(segments, KL_PEEL_CELLS) - 2 + attempt / 2 * kl_max(segments / 100, 1))
                      << plan->parameter);
}

// The fields of that word. The count is lowest, so that carries out of the others cannot reach it.
enum {
    COUNT_BITS = 8,
    CHOICE_AT = COUNT_BITS,                       // which of the key's cells this is
    SCATTER_AT = CHOICE_AT + KL_PEEL_CHOICE_BITS, // the two moves
    PAYLOAD_AT = SCATTER_AT + 2 * KL_PEEL_MOST_SEGMENT_BITS,
    PAYLOAD_BITS = 64 - PAYLOAD_AT, // the masked cell if it fits, else the record's index
    HOPEFUL_ATTEMPTS = 6,
    MOST_ATTEMPTS = 32,
    AHEAD = 16,
};

typedef struct peel_solver {
    const kl_parts_plan *plan;
    const kl_part *part;
    kl_cell_format format;
    bool carries_cells;
    uint64_t segment;
    kl_peel_entry entry;
    uint64_t *sums;
    uint32_t *starts; // of the segments
    union {           // the keys by segment, and once they are summed, the cells in the order of peeling
        uint64_t *words;
        uint32_t *queue;
    };
    uint16_t *firsts;
    uint8_t *solution;
} peel_solver;

KL_INLINE uint64_t count_cells(const peel_solver *solver) { return solver->entry.starts + 2 * solver->segment; }
KL_INLINE uint64_t count_of(uint64_t sum) { return sum & kl_low_mask(COUNT_BITS); }
KL_INLINE uint64_t choice_of(uint64_t word) { return word >> CHOICE_AT & kl_low_mask(KL_PEEL_CHOICE_BITS); }

KL_INLINE uint64_t scatter_of(uint64_t word) {
    const uint64_t move = kl_low_mask(KL_PEEL_MOST_SEGMENT_BITS);
    return (word >> SCATTER_AT & move) | (word >> (SCATTER_AT + KL_PEEL_MOST_SEGMENT_BITS) & move) << 16;
}

// The key's cells, from one of them and its word there.
KL_INLINE kl_peel_cells cells_around(uint64_t cell, uint64_t word, uint64_t segment) {
    const uint64_t choice = choice_of(word), scatter = scatter_of(word);
    const uint64_t first = (cell ^ (scatter << 16 >> 16 * choice & (segment - 1))) - choice * segment;
    return kl_peel_cells_from(first, scatter, segment);
}

KL_INLINE kl_cell masked_cell(const kl_cell_format *format, kl_signature signature, uint64_t value) {
    kl_cell cell = kl_make_cell(format, signature, value);
    cell.value ^= kl_peel_mask(format, signature) & format->value_mask;
    return cell;
}

// Sorting by segment keeps the sums' updates in the cache.
static void sort_keys(const peel_solver *shared) {
    const peel_solver solver = *shared;
    const kl_part part = *solver.part;
    const unsigned part_bits = solver.plan->part_bits, segment_bits = (unsigned)solver.plan->parameter;
    const uint64_t segments = solver.entry.starts >> segment_bits, move = solver.segment - 1;
    uint32_t *next = memset(solver.starts, 0, (segments + 2) * sizeof *next);
    for (size_t i = 0; i < part.count; i++)
        next[kl_mulhi(part.records[i * part.shape.words] << part_bits, segments) + 2]++;
    for (size_t i = 2; i < segments + 2; i++) next[i] += next[i - 1];
    for (size_t i = 0; i < part.count; i++) {
        const uint64_t *record = part.records + i * part.shape.words;
        const kl_signature signature = kl_record_signature(record, part.shape);
        const uint64_t first = kl_mulhi(signature.high << part_bits, solver.entry.starts);
        const uint64_t scatter = kl_peel_scatter(signature, solver.entry.salt);
        uint64_t payload = i;
        if (solver.carries_cells) {
            const kl_cell cell = masked_cell(&solver.format, signature, kl_record_value(record, part.shape));
            payload = cell.check | cell.value << solver.format.check_bits;
        }
        const size_t to = next[(first >> segment_bits) + 1]++;
        solver.firsts[to] = (uint16_t)(first & move);
        solver.words[to] = 1 | (scatter & move) << SCATTER_AT |
                           (scatter >> 16 & move) << (SCATTER_AT + KL_PEEL_MOST_SEGMENT_BITS) | payload << PAYLOAD_AT;
        __builtin_prefetch(solver.words + to + 16, 1);
    }
}

// Returns false if a count overflows.
static bool sum_keys(const peel_solver *shared) {
    const peel_solver solver = *shared;
    const uint64_t segment = solver.segment;
    uint64_t *sums = solver.sums, counts = 0;
    memset(sums, 0, 2 * segment * sizeof *sums);
    for (uint64_t base = 0, index = 0; base < solver.entry.starts; base += segment, index++) {
        memset(sums + base + 2 * segment, 0, segment * sizeof *sums);
        for (size_t i = solver.starts[index], end = solver.starts[index + 1]; i < end; i++) {
            const uint64_t word = solver.words[i];
            const kl_peel_cells cells = kl_peel_cells_from(base + solver.firsts[i], scatter_of(word), segment);
            for (uint64_t choice = 0; choice < KL_PEEL_CELLS; choice++)
                counts |= sums[cells.at[choice]] += word + (choice << CHOICE_AT);
        }
    }
    return count_of(counts) < 1 << (COUNT_BITS - 1);
}

// Peels the cells in queue[matched, tail), and those that this leaves with one key. A peeled cell joins the matched
// ones at the front, and keeps its key's word. Returns their new number.
KL_INLINE size_t peel_queue(uint64_t *sums, uint32_t *queue, size_t matched, size_t tail, uint64_t segment) {
    for (size_t head = matched; head < tail; head++) {
        const uint64_t own = queue[head], word = sums[own];
        if (!count_of(word)) continue; // its key has left through another cell
        const kl_peel_cells cells = cells_around(own, word, segment);
        const uint64_t plain = word - (choice_of(word) << CHOICE_AT);
        for (uint64_t choice = 0; choice < KL_PEEL_CELLS; choice++) {
            queue[tail] = (uint32_t)cells.at[choice];
            tail += count_of(sums[cells.at[choice]] -= plain + (choice << CHOICE_AT)) == 1;
        }
        sums[own] = word - 1;
        queue[matched++] = (uint32_t)own;
    }
    return matched;
}

// Orders the keys, as their own cells in the queue. Going a segment at a time keeps most of the work in the cache.
// Returns false if some keys remain.
static bool find_match(const peel_solver *shared) {
    const peel_solver solver = *shared;
    const uint64_t last = count_cells(&solver) - 1;
    size_t matched = 0;
    for (uint64_t base = 0; base < count_cells(&solver); base += solver.segment) {
        size_t tail = matched;
        for (uint64_t cell = base; cell < base + solver.segment; cell++) {
            __builtin_prefetch(solver.sums + kl_min(cell + 2 * solver.segment, last), 1, 2);
            solver.queue[tail] = (uint32_t)cell;
            tail += count_of(solver.sums[cell]) == 1;
        }
        matched = peel_queue(solver.sums, solver.queue, matched, tail, solver.segment);
    }
    return matched == solver.part->count;
}

// Cells that no key owns keep these bits, which follow from the keys. Zeros would make all tables err on the same keys.
static void fill_with_noise(const kl_part *part, uint8_t *table, size_t size) {
    uint64_t seed = 0;
    for (size_t i = 0; i < part->count; i++) seed += part->records[i * part->shape.words];
    for (size_t at = 0; at < size; at += sizeof seed) kl_put(table + at, kl_fold(kl_mix(seed + at), KL_MIX_1));
}

// Sets each key's own cell, last matched first, so that no later step disturbs it. Returns the body's size.
static size_t create(const peel_solver *shared, uint8_t *table) {
    const peel_solver solver = *shared;
    const kl_part part = *solver.part;
    const kl_cell_format *format = &solver.format, cell_format = solver.plan->cell;
    const bool is_mutable = solver.plan->is_mutable;
    const size_t table_bytes = count_cells(&solver) / 8 * format->bits;
    const size_t size = table_bytes + (is_mutable ? count_cells(&solver) / 8 * cell_format.value_bits : 0);
    fill_with_noise(&part, table, table_bytes);
    memset(table + table_bytes, 0, size - table_bytes + KL_CELL_PADDING);
    for (size_t i = part.count; i--;) {
        if (i >= (size_t)2 * AHEAD) {
            __builtin_prefetch(solver.sums + solver.queue[i - (size_t)2 * AHEAD]);
            if (!solver.carries_cells)
                __builtin_prefetch(part.records +
                                   (solver.sums[solver.queue[i - AHEAD]] >> PAYLOAD_AT) * part.shape.words);
        }
        const uint64_t own = solver.queue[i], word = solver.sums[own], payload = word >> PAYLOAD_AT;
        const kl_peel_cells cells = cells_around(own, word, solver.segment);
        if (solver.carries_cells && format->bits == 8) {
            table[own] ^= (uint8_t)(payload ^ table[cells.at[0]] ^ table[cells.at[1]] ^ table[cells.at[2]]);
            continue;
        }
        kl_cell cell = {payload, payload >> (format->check_bits & 63)};
        if (!solver.carries_cells) {
            const uint64_t *record = part.records + payload * part.shape.words,
                           value = kl_record_value(record, part.shape);
            cell = masked_cell(format, kl_record_signature(record, part.shape), is_mutable ? choice_of(word) : value);
            if (is_mutable)
                kl_flip_bits(table + table_bytes, own * cell_format.value_bits,
                             (value - cell_format.value_base) & cell_format.value_mask);
        }
        const kl_cell others = kl_xor_cells(format, table, cells.at[0], cells.at[1], cells.at[2]);
        kl_flip_cell(format, table, own,
                     kl_trim_cell(format, (kl_cell){cell.check ^ others.check, cell.value ^ others.value}));
    }
    return size;
}

static bool solve_peel(const kl_parts_plan *plan, kl_part *part, kl_arena *arena, kl_solution *solution) {
    const size_t capacity = kl_part_capacity(plan->keys, plan->part_bits);
    // Repeats fail every attempt. Giving up by mistake starts all the parts again, which matters less if they are few.
    const unsigned attempts =
        plan->is_distinct ? MOST_ATTEMPTS : (unsigned)kl_min(2 + plan->part_bits, HOPEFUL_ATTEMPTS);
    peel_solver solver = {plan, part, kl_peel_format(plan->cell, plan->is_mutable),
                          .segment = (uint64_t)1 << plan->parameter};
    solver.carries_cells = !plan->is_mutable && solver.format.bits <= PAYLOAD_BITS;
    solver.entry.starts = count_starts(plan, capacity, attempts - 1);
    const size_t cells = count_cells(&solver);
    const size_t solution_bytes =
        sizeof solver.entry + cells / 8 * (plan->cell.bits + KL_PEEL_CHOICE_BITS) + KL_CELL_PADDING;
    solver.sums = kl_carve(arena, cells, sizeof *solver.sums);
    solver.starts = kl_carve(arena, cells / solver.segment + 2, sizeof *solver.starts);
    solver.words = kl_carve(arena, kl_max(capacity, cells / 2 + 1), sizeof *solver.words);
    solver.solution = kl_carve(arena, kl_max(solution_bytes, capacity * sizeof *solver.firsts), 1);
    solver.firsts = (uint16_t *)solver.solution;
    for (unsigned attempt = 0; arena->block && attempt < attempts; attempt++) {
        solver.entry = (kl_peel_entry){0, count_starts(plan, part->count, attempt), (uint32_t)(kl_salt(attempt) >> 32)};
        sort_keys(&solver);
        if (!sum_keys(&solver)) return false;
        if (!find_match(&solver)) continue;
        memcpy(solver.solution, &solver.entry, sizeof solver.entry);
        return kl_give_part(solution, solver.solution,
                            sizeof solver.entry + create(&solver, solver.solution + sizeof solver.entry));
    }
    return false;
}

// Graf and Lemire's rules, in integers: segments of 2^(log(n) / log(3.33) + 2.25) cells, and
// 0.875 + 0.25 log(10^6) / log(n) cells per key, but at least 1.125. The parameter is log2 of the cells per segment.
static void plan_peel(kl_solver *solver) {
    kl_parts_plan *plan = &solver->plan;
    solver->solve = solve_peel;
    solver->relocate = kl_put_body_offset;
    plan->part_bits = kl_part_bits(plan->keys, MOST_PART_KEYS);
    const uint64_t segment_bits = (sixteenths_of_log(plan->keys >> plan->part_bits) * 36 + 2200) / 1000;
    plan->parameter = kl_clamp(segment_bits, KL_PEEL_LEAST_SEGMENT_BITS, KL_PEEL_MOST_SEGMENT_BITS);
    plan->entry_bytes = sizeof(kl_peel_entry);
    plan->likely_bytes =
        kl_packed_bytes(plan->keys + plan->keys / 5, plan->cell.bits + KL_PEEL_CHOICE_BITS * plan->is_mutable);
}

const kl_method kl_peel_method = {kl_assemble_parts, plan_peel, KL_SOLVER_NOTICES, false};
