// Solving one part of an `entropy`; read/entropy_layout.h has the idea.
#include "construct/entropy/solve.h"

typedef struct entropy_solver {
    const kl_parts_plan *plan;
    const kl_entropy_code *code;
    kl_shape shape;   // of the part
    uint64_t *sorted; // its records by the rank of their leaf
    uint32_t starts[KL_ENTROPY_MOST_LEAVES + 2];
    kl_part rows; // for the ribbon in hand, in the part's own memory
    kl_arena ribbon_work;
    uint8_t *solution;
    size_t body_bytes, most_body_bytes;
} entropy_solver;

static kl_parts_plan plan_ribbon(const kl_parts_plan *plan, uint64_t keys, unsigned bits) {
    const uint64_t segments = kl_max(keys / KL_RIBBON_SEGMENT_KEYS, 1);
    return (kl_parts_plan){keys,
                           kl_make_cell_format(0, bits, 0),
                           .is_distinct = true,
                           .isa = plan->isa,
                           .parameter = segments,
                           .entry_bytes = segments * KL_ENTROPY_ENTRY_BYTES};
}

static void sort_by_leaf(entropy_solver *solver, const kl_part *part, uint8_t *ranks) {
    const kl_entropy_code *code = solver->code;
    const kl_shape shape = part->shape;
    uint32_t *next = solver->starts;
    for (size_t i = 0; i < part->count; i++) {
        const uint64_t value = kl_record_value(part->records + i * shape.words, shape) - code->value_base;
        const unsigned own = code->own[kl_entropy_slot(code, value)].rank_after,
                       shared = code->rank_by_width[kl_bit_width(value)];
        next[(ranks[i] = (uint8_t)(own ? own - 1 : shared)) + 2]++;
    }
    for (size_t rank = 2; rank < KL_ENTROPY_MOST_LEAVES + 2; rank++) next[rank] += next[rank - 1];
    for (size_t i = 0; i < part->count; i++)
        kl_copy_record(solver->sorted + (size_t)next[ranks[i] + 1]++ * shape.words, part->records + i * shape.words,
                       shape.words);
}

typedef struct span {
    const uint64_t *begin, *end;
} span;

static span records_under(const entropy_solver *solver, size_t node) {
    return (span){solver->sorted + (size_t)solver->starts[solver->code->ranks[node].first] * solver->shape.words,
                  solver->sorted + (size_t)solver->starts[solver->code->ranks[node].end] * solver->shape.words};
}

// Writes the next row. It counts once rows.count is raised.
KL_INLINE void write_row(kl_part *rows, kl_signature signature, unsigned ribbon, uint64_t bits) {
    uint64_t *row = rows->records + rows->count * rows->shape.words;
    signature = kl_entropy_signature(signature, ribbon);
    row[0] = signature.high;
    row[1] = signature.low;
    row[kl_value_word(rows->shape)] = bits ^ kl_check_word(signature);
}

// Each row stores `bits`, plus the record's value if `with_value`.
static void add_rows(entropy_solver *solver, span records, unsigned ribbon, uint64_t bits, bool with_value) {
    const kl_shape shape = solver->shape;
    kl_part rows = solver->rows;
    for (const uint64_t *record = records.begin; record < records.end; record += shape.words, rows.count++)
        write_row(&rows, kl_record_signature(record, shape), ribbon,
                  bits + (with_value ? kl_record_value(record, shape) : 0));
    solver->rows = rows;
}

static kl_entropy_ribbon *entry_of(const entropy_solver *solver, unsigned ribbon) {
    return (kl_entropy_ribbon *)(solver->solution + sizeof(uint64_t)) + ribbon;
}

// The records of the common side that pass the node's filter go to child 0 by the next ribbon.
static void add_passing_rows(entropy_solver *solver, const kl_entropy_node *node) {
    const kl_ribbon filter =
        kl_view_entropy_ribbon(solver->solution + solver->plan->entry_bytes, *entry_of(solver, node->ribbon));
    const kl_shape shape = solver->shape;
    const unsigned bits = node->filter_bits, ribbon = node->ribbon;
    const span records = records_under(solver, node->first_child);
    kl_part rows = solver->rows;
    for (const uint64_t *record = records.begin; filter.segments && record < records.end; record += shape.words) {
        const kl_signature signature = kl_record_signature(record, shape),
                           own = kl_entropy_signature(signature, ribbon);
        const bool passes = kl_entropy_read(kl_entropy_start(&filter, bits, own), bits, own) == 0;
        if (bits < 4 || KL_UNLIKELY(passes)) write_row(&rows, signature, ribbon + 1, 0);
        rows.count += passes;
    }
    solver->rows = rows;
}

static bool solve_rows(entropy_solver *solver, unsigned ribbon, unsigned bits) {
    if (!solver->rows.count) return true;
    const kl_parts_plan plan = plan_ribbon(solver->plan, solver->rows.count, bits);
    kl_arena work = solver->ribbon_work;
    uint8_t *solution, *to = solver->solution + solver->plan->entry_bytes + solver->body_bytes;
    const size_t size = KL_KERNEL(kl_solve_ribbon)(&plan, &solver->rows, &work, &solution);
    if (!size || size > solver->most_body_bytes - solver->body_bytes) return false;
    memset((uint8_t *)memcpy(to, solution, size) + size, 0, KL_PARTS_PADDING);
    *entry_of(solver, ribbon) =
        (kl_entropy_ribbon){(uint32_t)solver->body_bytes, (uint16_t)plan.parameter,
                            (uint16_t)((size - plan.entry_bytes) / kl_ribbon_group_bytes(bits) - KL_RIBBON_SPAN)};
    solver->body_bytes += size;
    solver->rows.count = 0;
    return true;
}

static bool solve_node(entropy_solver *solver, size_t index) {
    const kl_entropy_node *node = &solver->code->tree.nodes[index];
    const unsigned ribbon = node->ribbon + (node->filter_bits > 0u);
    if (node->filter_bits) {
        add_rows(solver, records_under(solver, node->first_child + 1u), node->ribbon, 0, false);
        if (!solve_rows(solver, node->ribbon, node->filter_bits)) return false;
    }
    if (!node->width) return true;
    if (!node->first_child) add_rows(solver, records_under(solver, index), ribbon, -node->value, true);
    if (node->filter_bits) add_passing_rows(solver, node);
    for (size_t child = node->filter_bits > 0; node->first_child && child < 1u << node->width; child++)
        add_rows(solver, records_under(solver, node->first_child + child), ribbon, child, false);
    return solve_rows(solver, ribbon, node->width);
}

size_t KL_KERNEL(kl_solve_entropy)(const kl_parts_plan *plan, kl_part *part, kl_arena *arena, uint8_t **solution) {
    const size_t capacity = kl_part_capacity(plan->keys, plan->part_bits);
    entropy_solver solver = {plan, &plan->design->code, part->shape,
                             .rows = {0, part->records, 0, kl_make_shape(part->shape.wide, true, false)}};
    const kl_entropy_tree *tree = &solver.code->tree;
    unsigned widest = 1, bits_above[KL_ENTROPY_MOST_NODES] = {0}, costliest = 0;
    for (size_t i = 0; i < tree->node_count; i++) {
        const kl_entropy_node *node = &tree->nodes[i];
        const unsigned bits = bits_above[i] + node->filter_bits + node->width;
        for (size_t child = 0; node->first_child && child < kl_count_children(node); child++)
            bits_above[node->first_child + child] = bits;
        widest = (unsigned)kl_max(widest, kl_max(node->filter_bits, node->width));
        costliest = (unsigned)kl_max(costliest, bits);
    }
    // All of a part's keys may have the rarest value.
    solver.most_body_bytes = kl_packed_bytes(capacity + capacity / 8, costliest + 1) +
                             tree->ribbon_count * 16 * kl_ribbon_group_bytes(widest);
    solver.sorted = kl_carve(arena, capacity * part->shape.words, sizeof *solver.sorted);
    uint8_t *ranks = kl_carve(arena, capacity, sizeof *ranks);
    solver.solution = kl_carve(arena, plan->entry_bytes + solver.most_body_bytes + KL_PARTS_PADDING, 1);
    solver.ribbon_work = *arena;
    if (!arena->block) {
        const kl_parts_plan largest = plan_ribbon(plan, capacity, widest);
        return KL_KERNEL(kl_solve_ribbon)(&largest, &solver.rows, arena, NULL);
    }
    sort_by_leaf(&solver, part, ranks);
    *solution = memset(solver.solution, 0, plan->entry_bytes);
    for (size_t index = 0; index < tree->node_count; index++)
        if (!solve_node(&solver, index)) return 0;
    return plan->entry_bytes + solver.body_bytes;
}
