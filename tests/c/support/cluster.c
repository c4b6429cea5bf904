#include "cluster.h"

#include <string.h>

enum { READERS = 3, BATCH = 1000 };

typedef struct parcel {
    struct parcel *next;
    uint32_t share;
    size_t size;
    char misalignment, bytes[];
} parcel;

typedef struct run {
    const keyless_options *options;
    const records *set;
    cluster layout;
    size_t reader;
    parcel *parcels;
    keyless_assembler *assembler;
    keyless_share **shares;
    uint32_t share_count, sending;
    keyless_bytes last_piece;
    size_t pieces;
} run;

static keyless_status read_third(void *context, keyless_builder *builder, keyless_error *error) {
    const run *self = context;
    keyless_status status = KEYLESS_OK;
    for (const records *set = self->set; set; set = set->excluded)
        for (size_t start = self->reader * BATCH; !status && start < set->count; start += (size_t)READERS * BATCH) {
            keyless_batch batch = batch_of(set, start, set->count - start < BATCH ? set->count - start : BATCH);
            batch.is_excluded = set != self->set;
            batch.has_first_place = true;
            batch.first_place = start + (batch.is_excluded ? self->set->count : 0);
            status = keyless_builder_add(builder, &batch, error);
        }
    return status;
}

static keyless_status keep_parcel(void *context, uint32_t share, keyless_bytes content, keyless_error *error) {
    (void)error;
    run *self = context;
    parcel *kept = allocate(1, sizeof *kept + content.size);
    *kept = (parcel){self->parcels, share, content.size, 0};
    memcpy(kept->bytes, content.data, content.size);
    self->parcels = kept;
    return KEYLESS_OK;
}

static void free_shares(run *self) {
    while (self->share_count) keyless_share_free(self->shares[--self->share_count]);
}

static keyless_status fill_shares(run *self, uint32_t count, const parcel *first, keyless_error *error) {
    keyless_status status = KEYLESS_OK;
    free_shares(self);
    for (uint32_t i = 0; !status && i < count; i++)
        status = keyless_share_new(self->options, i, count, i % 2 * self->set->count / count,
                                   &self->shares[self->share_count++], error);
    for (const parcel *each = first; !status && each; each = each->next)
        status = keyless_share_add(self->shares[(uint64_t)each->share * count / self->layout.shares],
                                   (keyless_bytes){each->bytes, each->size}, error);
    return status;
}

static keyless_status survey_shares(run *self, keyless_error *error) {
    keyless_status status = fill_shares(self, self->layout.shares, self->parcels, error);
    for (uint32_t i = self->share_count; !status && i-- > (self->layout.fault == SURVEY_LOST);) {
        keyless_bytes survey;
        status = keyless_share_survey(self->shares[i], &survey, error);
        for (int times = 1 + (self->layout.fault == SURVEY_REPEATED); !status && times--;)
            status = keyless_assembler_add(self->assembler, survey, error);
    }
    return status;
}

static keyless_status explain_repeat(run *self, keyless_bytes plan, keyless_error *error) {
    keyless_status status = KEYLESS_OK;
    for (self->reader = READERS; !status && self->reader--;) {
        char finding[KEYLESS_FINDING_BYTES];
        status = keyless_locate(self->options, &(keyless_source){read_third, .context = self}, plan, finding, error);
        if (!status) status = keyless_assembler_add(self->assembler, (keyless_bytes){finding, sizeof finding}, error);
    }
    return status ? status : keyless_assembler_plan(self->assembler, &plan, &(uint64_t){0}, error);
}

static keyless_status next_piece(void *context, keyless_bytes *piece, keyless_error *error) {
    run *self = context;
    if (self->pieces++ == 1 && self->layout.fault == PIECE_REPEATED) {
        *piece = self->last_piece;
        return KEYLESS_OK;
    }
    for (; self->sending < self->share_count; self->sending++) {
        const keyless_status status = keyless_share_next(self->shares[self->sending], piece, error);
        self->last_piece = *piece;
        if (status || (piece->size && (self->layout.fault != PIECE_LOST || self->sending))) return status;
    }
    return KEYLESS_OK;
}

static keyless_status run_steps(run *self, keyless_output *output, keyless_error *error) {
    const cluster layout = self->layout;
    keyless_status status = keyless_assembler_new(self->options, &self->assembler, error);
    for (; !status && self->reader < READERS; self->reader++)
        status = keyless_route(self->options, &(keyless_source){read_third, .context = self}, layout.shares,
                               keep_parcel, self, error);
    if (self->parcels && layout.fault == DAMAGED_PARCEL) self->parcels->bytes[0] ^= 1;
    if (status || (status = survey_shares(self, error))) return status;

    keyless_bytes plan;
    status = keyless_assembler_plan(self->assembler, &plan, &(uint64_t){0}, error);
    if (status) return plan.size ? explain_repeat(self, plan, error) : status;
    /* The latest parcel may only describe the keys, which solving does not need, so the one before is lost too. */
    const parcel *first = self->parcels;
    for (int lost = 0; first && lost < 2 && layout.fault == PARCEL_LOST_BEFORE_SOLVING; lost++) first = first->next;
    if (layout.solving_shares) status = fill_shares(self, layout.solving_shares, first, error);
    for (uint32_t i = 0; !status && i < self->share_count; i++)
        status = keyless_share_solve(self->shares[i], plan, error);
    return status ? status : keyless_assembler_finish(self->assembler, next_piece, self, output, error);
}

keyless_status try_cluster(const keyless_options *options, const records *set, cluster layout, keyless_output *output,
                           keyless_error *error) {
    run self = {options, set, layout, .shares = allocate(layout.shares, sizeof(keyless_share *))};
    const keyless_status status = run_steps(&self, output, error);
    free_shares(&self);
    free(self.shares);
    keyless_assembler_free(self.assembler);
    for (parcel *next; self.parcels; self.parcels = next) {
        next = self.parcels->next;
        free(self.parcels);
    }
    return status;
}
