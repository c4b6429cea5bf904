// Writing the table from the pieces, by the same schedule as on one machine.
#include "cluster/assembler.h"
#include "construct/assemble.h"
#include "construct/builder.h"
#include "records/streaming.h"

typedef struct collector {
    keyless_assembler *assembler;
    kl_job *job;
    const kl_part_loop *loop;
    kl_u128 next_hash;
    kl_tally tally;
    uint64_t keys;
    kl_blob copy; // of the latest piece, aligned and free to overwrite
    // The part whose records are coming in, and its work area.
    kl_part part;
    size_t capacity, area_bytes;
    uint8_t *area;
} collector;

static bool receive_piece(keyless_assembler *self, keyless_bytes *piece) {
    keyless_error error = kl_callback_error();
    *piece = (keyless_bytes){0};
    error.status = self->receive(self->context, piece, &error);
    return !error.status || kl_fail_with(&self->builder->job, &error);
}

static bool fail_order(kl_job *job) {
    return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the table needs every share's pieces, once and in order");
}

static bool add_records(collector *self, const kl_piece_head *head, const kl_span *records) {
    kl_part *part = &self->part;
    const size_t record_bytes = part->shape.words * sizeof(uint64_t);
    if (records->size != head->keys * record_bytes) return kl_fail_message(self->job);
    if (head->keys > self->capacity - part->count) return kl_get_stuck(self->job);
    if (!self->area && !(self->area = kl_job_allocate(self->job, self->area_bytes))) return false;
    kl_arena arena = {self->area, 0};
    part->records = kl_carve(&arena, self->capacity + 1, record_bytes);
    memcpy(part->records + part->count * part->shape.words, records->data, records->size);
    part->count += head->keys;
    if (self->next_hash >> (64 - self->loop->part_bits) == part->index) return true; // more of it is to come
    const bool ok = self->loop->task(self->loop->context, 0, part, &arena);
    part->count = 0;
    return ok;
}

static bool add_piece(collector *self, keyless_bytes piece) {
    kl_job *job = self->job;
    const kl_blob *plan = &self->assembler->plan;
    kl_piece_head head;
    if (!piece.size) return fail_order(job);
    if (!kl_open_message(job, kl_load(plan->bytes + plan->size - KL_SEAL_BYTES) + KL_PIECE, &piece) ||
        !kl_take_copy(job, &piece, &head, sizeof head) || !kl_blob_expect(&self->copy, piece.size))
        return false;
    piece.data = memcpy(self->copy.bytes, piece.data, piece.size);
    kl_solution solution = {.word = head.word};
    for (size_t i = 0; i < KL_SOLUTION_SECTIONS; i++) {
        const uint8_t *section = kl_take(job, &piece, kl_divide_up(head.sizes[i], sizeof(uint64_t)), sizeof(uint64_t));
        if (!section) return false;
        solution.sections[i] = (kl_span){self->copy.bytes + (section - self->copy.bytes), head.sizes[i]};
    }
    if (head.range.first != self->next_hash) return fail_order(job);
    self->next_hash += (kl_u128)head.range.span + 1;
    self->tally.records += head.tally.records;
    self->tally.digest += head.tally.digest;
    self->keys += head.keys;
    const keyless_assembler *assembler = self->assembler;
    if (self->next_hash >> 64 &&
        (self->keys != assembler->set.keys || self->tally.digest != assembler->surveyed.digest ||
         self->tally.records != assembler->surveyed.records))
        return kl_fail_changed(job);
    self->part.index = kl_bin_of(head.range.first, self->loop->part_bits);
    return (head.is_solved ? self->loop->place(self->loop->context, 0, self->part.index, &solution)
                           : add_records(self, &head, solution.sections)) &&
           kl_advance(job, head.keys);
}

static bool collect_pieces(void *assembler, kl_set *set, const kl_part_loop *loop) {
    kl_job *job = set->job;
    collector self = {assembler,
                      job,
                      loop,
                      .copy = kl_result_in_memory(job),
                      .part.shape = set->shape,
                      .capacity = kl_part_capacity(set->keys, loop->part_bits)};
    kl_arena measure = {NULL, loop->work_bytes};
    kl_carve(&measure, self.capacity + 1, set->shape.words * sizeof(uint64_t));
    self.area_bytes = measure.used;
    bool ok = true;
    for (keyless_bytes piece; ok && !(self.next_hash >> 64);)
        ok = receive_piece(self.assembler, &piece) && add_piece(&self, piece);
    kl_job_release(job, self.area, self.area_bytes);
    kl_blob_free(&self.copy);
    return ok;
}

static bool keep_part(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)work;
    keyless_builder *builder = context;
    const uint64_t *ids = builder->dictionary.numbers + builder->dictionary.count;
    for (size_t i = 0; i < part->count; i++) {
        uint64_t *value = part->records + i * part->shape.words + kl_value_word(part->shape);
        if (*value >= builder->dictionary.numbered) return kl_fail_message(&builder->job);
        *value = ids[*value];
    }
    const bool ok = kl_store_add(&builder->store, worker, part->records, part->count);
    kl_finish_streaming();
    return ok;
}

// Values that go in the slots need every key's slot, so the assembler takes the records, and goes on as one machine
// does.
static bool collect_records(keyless_assembler *self) {
    const kl_part_loop loop = {kl_bit_width(self->parts / 2), .task = keep_part, .context = self->builder};
    return kl_restart_set(&self->set) && (!self->set.keys || collect_pieces(self, &self->set, &loop));
}

static bool write_table(void *assembler, keyless_builder *builder, kl_blob *image) {
    keyless_assembler *self = assembler;
    if (!self->plan.size) return kl_fail(&builder->job, KEYLESS_ERROR_ARGUMENT, "the plan has not been made");
    if (self->has_conflict) {
        keyless_error error;
        kl_conflict_error(&builder->job.options, &self->conflict, &error);
        return kl_fail_with(&builder->job, &error);
    }
    self->set.source = (kl_part_source){collect_pieces, self};
    if (self->head.design.has_rows && !collect_records(self)) return false;
    keyless_bytes last;
    return kl_write_table(builder, &self->set, &self->head.design, image) && receive_piece(self, &last) &&
           (!last.size || fail_order(&builder->job));
}

keyless_status keyless_assembler_finish(keyless_assembler *assembler, keyless_receive *receive, void *context,
                                        keyless_output *output, keyless_error *error) {
    assembler->receive = receive;
    assembler->context = context;
    return kl_finish_builder(assembler->builder, write_table, assembler, output, error);
}
