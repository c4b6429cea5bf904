// Solving a share's parts into pieces, which wait in memory or scratch until the assembler is ready for them.
#include "cluster/share.h"
#include "construct/methods.h"

typedef struct solving {
    keyless_share *share;
    kl_solver solver;
    uint64_t first_part;
    pthread_mutex_t lock;
} solving;

static bool keep_piece(solving *self, uint64_t part, kl_piece_head head, const kl_solution *solution) {
    static const uint8_t padding[sizeof(uint64_t)];
    keyless_share *share = self->share;
    if (part == self->first_part) head.tally = (kl_tally){share->records, share->digest};
    head.word = solution->word;
    for (size_t i = 0; i < KL_SOLUTION_SECTIONS; i++) head.sizes[i] = solution->sections[i].size;
    pthread_mutex_lock(&self->lock);
    share->pieces_at[part - self->first_part] = share->pieces.size;
    bool ok = kl_blob_append(&share->pieces, &head, sizeof head);
    for (size_t i = 0; ok && i < KL_SOLUTION_SECTIONS; i++)
        ok = kl_blob_append(&share->pieces, solution->sections[i].data, head.sizes[i]) &&
             kl_blob_append(&share->pieces, padding, -head.sizes[i] % sizeof padding);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static bool solve_part(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)worker;
    solving *self = context;
    const kl_hash_range whole = kl_range_of_bins(part->index, 1, self->solver.plan.part_bits), own = self->share->range;
    const uint64_t first = kl_max(whole.first, own.first),
                   last = kl_min(whole.first + whole.span, own.first + own.span);
    const kl_piece_head head = {
        {first, last - first}, .keys = part->count, .is_solved = self->solver.solve && last - first == whole.span};
    kl_solution solution = {.sections = {{part->records, part->count * part->shape.words * sizeof(uint64_t)}}};
    if (head.is_solved && !self->solver.solve(&self->solver.plan, part, work, &solution))
        return kl_get_stuck(self->share->pieces.job);
    return keep_piece(self, part->index, head, &solution);
}

// A string that lost to another value of its key is not in the plan, and its number is never read.
static uint64_t number_of(kl_signature wanted, keyless_bytes signatures) {
    uint64_t low = 0;
    for (uint64_t high = signatures.size / sizeof wanted; high - low > 1;) {
        const uint64_t middle = low + (high - low) / 2;
        const kl_signature found = {kl_load_word(signatures.data, 2 * middle),
                                    kl_load_word(signatures.data, 2 * middle + 1)};
        *(kl_compare_signatures(found, wanted) <= 0 ? &low : &high) = middle;
    }
    return low;
}

static bool solve(keyless_share *share, kl_set *set, const kl_plan_head *plan, keyless_bytes signatures) {
    kl_job *job = set->job;
    kl_dictionary *dictionary = &share->builder->dictionary;
    if (dictionary->count && !dictionary->numbers && !kl_number_strings(dictionary)) return false;
    for (uint64_t id = 0; id < dictionary->count; id++)
        dictionary->numbers[id] = number_of(dictionary->entries[id].signature, signatures);
    set->numbers = dictionary->numbers;
    kl_take_nulls(set, &plan->design);
    set->keys = plan->keys;
    set->distinct = plan->distinct;
    set->merging = plan->keys < plan->records || job->options.counts_records;
    solving self = {share, .lock = PTHREAD_MUTEX_INITIALIZER};
    self.solver = kl_make_solver(set, &plan->design, kl_method_of(plan->design.method)->plan, 0);
    if (plan->design.has_rows) self.solver.solve = NULL; // the assembler needs the records, to place their values
    const unsigned bits = self.solver.plan.part_bits;
    self.first_part = kl_bin_of(share->range.first, bits);
    share->piece_count = kl_bin_of(share->range.first + share->range.span, bits) - self.first_part + 1;
    share->pieces_at = kl_job_allocate(job, share->piece_count * sizeof *share->pieces_at);
    if (!share->pieces_at || !kl_begin_phase(job, "solving", share->records)) return false;
    return kl_for_each_part(set, (kl_part_loop){bits, self.solver.work_bytes, solve_part, .context = &self});
}

keyless_status keyless_share_solve(keyless_share *share, keyless_bytes plan, keyless_error *error) {
    kl_job *job = &share->builder->job;
    kl_plan_head head;
    kl_set set;
    if (kl_close_share(share, KL_SOLVED, &set) && kl_open_message(job, kl_message_seed(job, KL_PLAN), &plan)) {
        share->piece_seed = kl_load((const uint8_t *)plan.data + plan.size) + KL_PIECE;
        // A table with no members has no pieces, so the assembler could not notice records that it has not counted.
        if (kl_take_copy(job, &plan, &head, sizeof head) &&
            (share->records - share->builder->excluded <= head.members || kl_fail_changed(job)) &&
            head.keys > head.excluded_keys)
            solve(share, &set, &head, plan);
    }
    kl_store_free(&share->builder->store);
    return kl_job_status(job, error);
}

static keyless_bytes read_piece(keyless_share *share, uint64_t at) {
    kl_piece_head head;
    if (!kl_blob_read(&share->pieces, at, &head, sizeof head)) return (keyless_bytes){0};
    uint64_t size = sizeof head;
    for (size_t i = 0; i < KL_SOLUTION_SECTIONS; i++) size += kl_round_up(head.sizes[i], sizeof(uint64_t));
    kl_blob *message = &share->message; // it stays empty, and lends its room
    if (!kl_blob_expect(message, size + KL_SEAL_BYTES) || !kl_blob_read(&share->pieces, at, message->bytes, size))
        return (keyless_bytes){0};
    return kl_seal_message(message->job, share->piece_seed, message->bytes, size);
}

keyless_status keyless_share_next(keyless_share *share, keyless_bytes *piece, keyless_error *error) {
    kl_job *job = &share->builder->job;
    if (share->stage != KL_SOLVED) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the share has not been solved");
    const bool has_more = !kl_is_stopped(job) && share->sent < share->piece_count;
    *piece = has_more ? read_piece(share, share->pieces_at[share->sent++]) : (keyless_bytes){0};
    return kl_job_status(job, error);
}
