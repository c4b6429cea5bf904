// Finding a repeated key in the source again, and wording the error.
#ifndef KL_RECORDS_CONFLICT_H
#define KL_RECORDS_CONFLICT_H

#include "records/passes.h"

typedef struct kl_sighting {
    uint64_t place, value;
} kl_sighting;

typedef struct kl_conflict {
    kl_signature culprit;
    kl_sighting sightings[2]; // the key's first record, and the first in conflict with that
    char key[sizeof(((keyless_error *)NULL)->key)];
} kl_conflict;

// Fails the job with an error that names the key and its places, as far as they can be found.
void kl_explain_conflict(keyless_builder *builder, kl_signature culprit);

// The steps of that, which a cluster takes on different machines.
kl_conflict kl_start_conflict(const keyless_builder *builder, kl_signature culprit);
bool kl_locate_conflict(keyless_builder *builder, kl_conflict *conflict);
void kl_note_sighting(kl_conflict *conflict, const keyless_options *options, kl_sighting seen);
keyless_status kl_conflict_error(const keyless_options *options, const kl_conflict *conflict, keyless_error *error);

// Sets the conflict's key, from the key as it is signed, if that means something to the user.
void kl_name_key(kl_conflict *conflict, const keyless_options *options, keyless_bytes key);

#endif
