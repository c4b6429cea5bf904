// The schedule of `sweep` and `slots`: a level's parts, then its bumped keys as the next level, and then the list of
// free slots that joins the two.
#include "construct/list_writer.h"
#include "construct/methods.h"
#include "construct/sweep/sweep.h"

#include <stdlib.h>

// Chance fails one attempt in ten at worst, and repeats fail all of them.
enum { HOPEFUL_TAIL_ATTEMPTS = 8, MOST_TAIL_ATTEMPTS = 64 };

// These are too large for the stack.
typedef struct window_room {
    kl_window free_slots;
    union {
        kl_list_writer list;
        struct {
            kl_window from, to;
        } cells;
    };
} window_room;

typedef struct sweep_build {
    const kl_assembly *assembly;
    kl_job *job;
    window_room *windows;
    struct {
        kl_sweep_root root;
        kl_sweep_level_entry levels[KL_SWEEP_MOST_LEVELS];
    } file;
} sweep_build;

// Where a level's cells go: the image for the first, and a blob on the side for the others.
typedef struct cell_array {
    kl_blob *blob;
    uint64_t at, bytes;
} cell_array;

typedef struct level_build {
    sweep_build *build;
    cell_array cells;
    kl_sweep_plan plan;
    kl_store bumped;
    atomic_uint_fast64_t bumped_count;
    kl_blob free_slots; // the gaps between them, in 32 bits each
    uint64_t last_free_slot;
    kl_sequencer *sequencer;
} level_build;

static bool extend_by_cells(const sweep_build *build, kl_blob *blob, uint64_t keys, cell_array *cells) {
    const unsigned bits = build->assembly->design->cell.bits;
    *cells = (cell_array){blob, 0, kl_packed_bytes(keys, bits) + KL_CELL_PADDING};
    return kl_blob_extend(blob, cells->bytes, &cells->at);
}

// ---- The tail ----

static unsigned tail_attempts(const sweep_build *build) {
    return build->assembly->design->is_distinct ? MOST_TAIL_ATTEMPTS : HOPEFUL_TAIL_ATTEMPTS;
}

static bool solve_tail(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)worker;
    const level_build *level = context;
    sweep_build *build = level->build;
    const kl_cell_format *format = &build->assembly->design->cell;
    kl_blob *image = build->assembly->image;
    uint8_t *cells = memset(kl_carve(work, level->cells.bytes, 1), 0, level->cells.bytes);
    for (size_t i = 0; level->plan.level && i < part->count; i++) { // bumped records were remixed for a sliding level
        uint64_t *record = part->records + i * part->shape.words;
        *record = kl_unremix(kl_record_signature(record, part->shape), kl_sweep_salt(level->plan.level)).high;
    }
    kl_tail tail;
    if (!kl_solve_tail(part, tail_attempts(build), work, &tail, &build->file.root)) return kl_get_stuck(build->job);
    for (size_t i = 0; format->bits && i < part->count; i++) {
        const uint64_t *record = part->records + i * part->shape.words;
        const kl_signature signature = kl_record_signature(record, part->shape);
        kl_flip_cell(format, cells, kl_tail_index(&tail, signature),
                     kl_make_cell(format, signature, kl_record_value(record, part->shape)));
    }
    if (!kl_blob_write(level->cells.blob, level->cells.at, cells, level->cells.bytes) || !kl_blob_align(image, 8))
        return false;
    build->file.root.tail_at = image->size;
    return kl_blob_append(image, tail.bytes, kl_tail_bytes(&tail));
}

static bool build_tail(level_build *level, kl_set *set) {
    kl_arena measure = {0};
    kl_carve(&measure, level->cells.bytes, 1);
    kl_solve_tail(&(kl_part){.count = set->keys}, tail_attempts(level->build), &measure, NULL, NULL);
    return kl_for_each_part(set, (kl_part_loop){.work_bytes = measure.used, .task = solve_tail, .context = level});
}

// ---- A sliding level ----

// More keys per bucket save seeds but bump more keys, whose look-ups are slow.
enum { KEYS_PER_100_BUCKETS = 428, MOST_PART_BUCKETS = 1 << 16 };

// The plan's parameter is the level.
static kl_sweep_plan shape_level(const kl_parts_plan *plan) {
    const uint64_t buckets = plan->keys * 100 / KEYS_PER_100_BUCKETS;
    const unsigned part_bits = kl_part_bits(buckets, MOST_PART_BUCKETS);
    const uint64_t part_buckets = buckets >> part_bits;
    return (kl_sweep_plan){plan->keys,
                           (unsigned)plan->parameter,
                           part_bits,
                           (uint32_t)part_buckets,
                           kl_make_sweep_grid(plan->keys, part_buckets << part_bits),
                           plan->cell,
                           !plan->is_distinct};
}

// A part gives these sections, and its first slot as the word. Its bumped records are remixed for the next level.
enum { SEEDS, CELLS, BUMPED, FREE_SLOTS };

static bool solve_part(const kl_parts_plan *plan, kl_part *part, kl_arena *work, kl_solution *solution) {
    const kl_sweep_plan level = shape_level(plan);
    const kl_shape shape = part->shape;
    kl_sweep_solution solved;
    if (!KL_PICK_KERNEL(plan->isa, kl_solve_sweep)(&level, part, work, &solved)) return false;
    for (size_t i = 0; i < solved.bumped_count; i++) {
        uint64_t *record = solved.bumped + i * shape.words;
        *record = kl_remix(kl_record_signature(record, shape), kl_sweep_salt(level.level + 1));
    }
    *solution = (kl_solution){
        solved.first_slot,
        {[SEEDS] = {solved.seeds, level.part_buckets},
         [CELLS] = {solved.cells, kl_packed_bytes(solved.slots, plan->cell.bits)},
         [BUMPED] = {solved.bumped, solved.bumped_count * shape.words * sizeof(uint64_t)},
         [FREE_SLOTS] = {solved.free_slots, solved.free_count * sizeof(uint64_t)}},
    };
    return true;
}

// A few keys need only a tail, which has no parts.
static void plan_level(kl_solver *solver) {
    if (solver->plan.keys <= KL_SWEEP_TAIL_KEYS) return;
    solver->plan.part_bits = shape_level(&solver->plan).part_bits;
    solver->solve = solve_part;
}

static bool append_free_slots(void *context, uint64_t part, void *slots, size_t size) {
    (void)part;
    level_build *level = context;
    const size_t count = size / sizeof(uint64_t);
    for (size_t i = 0; i < count; i++) {
        const uint64_t gap = kl_load_word(slots, i) - level->last_free_slot;
        if (gap > UINT32_MAX) return kl_get_stuck(level->build->job);
        level->last_free_slot += gap;
        memcpy((uint32_t *)slots + i, &gap, sizeof(uint32_t));
    }
    return kl_blob_append(&level->free_slots, slots, count * sizeof(uint32_t));
}

// Moves `slot` on to the free slot with this index, from the one before.
static bool next_free_slot(kl_window *gaps, uint64_t index, uint64_t *slot) {
    uint32_t gap;
    const uint8_t *bytes = kl_window_at(gaps, index * sizeof gap, sizeof gap);
    if (!bytes) return false;
    memcpy(&gap, bytes, sizeof gap);
    *slot += gap;
    return true;
}

static bool place_part(void *context, unsigned worker, uint64_t part, const kl_solution *solution) {
    level_build *level = context;
    const sweep_build *build = level->build;
    const kl_sweep_plan *plan = &level->plan;
    const kl_span *sections = solution->sections;
    const uint64_t seeds_at = build->file.levels[plan->level].seeds_at + part * plan->part_buckets;
    const uint64_t cells_at = level->cells.at + solution->word / 8 * plan->cell.bits;
    const size_t bumped = sections[BUMPED].size / sizeof(uint64_t) / level->bumped.words;
    level->bumped_count += bumped;
    return kl_blob_write(build->assembly->image, seeds_at, sections[SEEDS].data, sections[SEEDS].size) &&
           kl_blob_write(level->cells.blob, cells_at, sections[CELLS].data, sections[CELLS].size) &&
           kl_store_add(&level->bumped, worker, sections[BUMPED].data, bumped) &&
           kl_sequence(level->sequencer, part, sections[FREE_SLOTS].data, sections[FREE_SLOTS].size);
}

// Not inlined, or each level of the recursion would hold a sequencer.
static KL_NOINLINE bool solve_level(level_build *level, kl_set *set, const kl_solver *solver) {
    sweep_build *build = level->build;
    kl_sweep_level_entry *entry = &build->file.levels[level->plan.level];
    *entry = (kl_sweep_level_entry){.keys = set->keys, .buckets = level->plan.grid.buckets};

    kl_sequencer sequencer;
    level->sequencer = &sequencer;
    kl_sequencer_init(level->sequencer, build->job, append_free_slots, level);
    const bool ok = kl_blob_extend(build->assembly->image, entry->buckets, &entry->seeds_at) &&
                    kl_store_start(&level->bumped) &&
                    kl_blob_expect(&level->free_slots, level->bumped.expected * sizeof(uint32_t)) &&
                    kl_solve_parts(set, solver, place_part, level, level->sequencer);
    kl_sequencer_free(level->sequencer);
    level->sequencer = NULL;
    return ok && (level->bumped_count || kl_get_stuck(build->job));
}

static bool write_free_list(level_build *level) {
    kl_blob *image = level->build->assembly->image;
    uint64_t *at = &level->build->file.levels[level->plan.level].free_slots_at;
    const uint64_t count = level->bumped_count;
    const kl_list_layout layout = kl_lay_out_list(count, level->plan.keys);
    if (!kl_blob_extend(image, kl_list_bytes(layout), at)) return false;
    kl_window *slots = &level->build->windows->free_slots;
    kl_list_writer *list = &level->build->windows->list;
    kl_open_window(slots, &level->free_slots, 0, level->free_slots.size, false);
    kl_start_list(list, image, *at, layout);
    for (uint64_t i = 0, slot = 0; i < count; i++)
        if (!next_free_slot(slots, i, &slot) || !kl_poll(level->build->job, i) || !kl_add_to_list(list, slot))
            return false;
    return kl_finish_list(list);
}

// Eight cells are a whole number of bytes.
static uint8_t *cell_group(kl_window *cells, const kl_cell_format *format, uint64_t index) {
    return kl_window_at(cells, index / 8 * format->bits, format->bits + KL_CELL_PADDING);
}

// The next level's cell i belongs in this level's free slot i.
static bool fill_free_cells(level_build *level, cell_array next) {
    const kl_cell_format *format = &level->plan.cell;
    window_room *windows = level->build->windows;
    kl_window *slots = &windows->free_slots, *from = &windows->cells.from, *to = &windows->cells.to;
    kl_open_window(slots, &level->free_slots, 0, level->free_slots.size, false);
    kl_open_window(from, next.blob, next.at, next.bytes, false);
    kl_open_window(to, level->cells.blob, level->cells.at, level->cells.bytes, true);
    for (uint64_t i = 0, slot = 0, count = level->bumped_count; format->bits && i < count; i++) {
        const uint8_t *source = cell_group(from, format, i);
        uint8_t *target = source && next_free_slot(slots, i, &slot) ? cell_group(to, format, slot) : NULL;
        if (!target || !kl_poll(level->build->job, i)) return false;
        kl_flip_cell(format, target, slot % 8, kl_trim_cell(format, kl_load_cell(format, source, i % 8)));
    }
    return kl_close_window(to);
}

static bool build_level(sweep_build *build, kl_set *set, unsigned depth, cell_array cells) {
    kl_job *job = build->job;
    level_build level = {.build = build, .cells = cells, .plan.level = depth, .free_slots = kl_side_blob(job)};
    build->file.root.levels = depth;
    const kl_solver solver = kl_make_solver(set, build->assembly->design, plan_level, depth);
    if (!solver.solve) return build_tail(&level, set);
    level.plan = shape_level(&solver.plan);
    const uint64_t expected = set->keys / 100, share = kl_side_budget(&job->options);
    unsigned bits = kl_bin_bits(expected);
    while (bits && job->options.threads * kl_writer_bytes((uint64_t)1 << bits, set->shape.words) > share / 2) bits--;
    level.bumped = (kl_store){.job = job,
                              .words = set->shape.words,
                              .bits = bits,
                              .writer_count = job->options.threads,
                              .bins = (uint64_t)1 << bits,
                              .cap = share,
                              .expected = expected};
    kl_blob next_blob = kl_side_blob(job);
    cell_array next_cells;
    bool ok = solve_level(&level, set, &solver);
    kl_set rest = {job, set->shape, level.bumped_count, level.bumped_count, .store = &level.bumped};
    if (ok && depth > 0) kl_store_free(set->store);
    ok = ok && extend_by_cells(build, &next_blob, rest.keys, &next_cells) &&
         build_level(build, &rest, depth + 1, next_cells) && write_free_list(&level) &&
         fill_free_cells(&level, next_cells);
    kl_blob_free(&next_blob);
    kl_blob_free(&level.free_slots);
    kl_store_free(&level.bumped);
    return ok;
}

static bool assemble_sweep(const kl_assembly *assembly) {
    const uint64_t keys = assembly->set->keys;
    sweep_build build = {.assembly = assembly, .job = assembly->set->job};
    cell_array cells;
    if (!kl_blob_expect(assembly->image, kl_packed_bytes(keys, assembly->design->cell.bits) + keys / 4 +
                                             kl_min(keys, 8 * KL_KIB) + 512) ||
        !extend_by_cells(&build, assembly->image, keys, &cells))
        return false;
    build.file.root.cells_at = cells.at;
    build.windows = kl_job_allocate_frame(build.job, sizeof *build.windows);
    const bool ok = build.windows && build_level(&build, assembly->set, 0, cells);
    free(build.windows);
    return ok && kl_write_root(assembly, &build.file,
                               sizeof build.file.root + build.file.root.levels * sizeof *build.file.levels);
}

const kl_method kl_sweep_method = {assemble_sweep, plan_level, KL_SOLVER_NOTICES, false};
