/* Moves parcels to the ranks of their shares while reading goes on. Only a few are on their way to or from a rank at
 * once. The threads that read do the moving, whenever they have a parcel to send. */
#ifndef KEYLESS_MPI_EXCHANGE_H
#define KEYLESS_MPI_EXCHANGE_H

#include "support/buffer.h"
#include "team.h"

enum {
    OUTBOXES = 16,
    INBOXES = 8,
    USUAL_PARCEL = 256 << 10,
    /* Its memory, apart from one parcel with a long string in each direction. */
    EXCHANGE_BYTES = (OUTBOXES + INBOXES) * USUAL_PARCEL,
};

typedef struct box {
    enum { BOX_EMPTY, BOX_MOVING, BOX_OPENED } state;
    int peer;
    MPI_Request request;
    buffer parcel;
} box;

/* Set the first two fields and zero the rest. */
typedef struct exchange {
    team *ranks;
    keyless_share *share;
    box out[OUTBOXES], in[INBOXES];
    uint64_t bytes_sent;
    keyless_error error; /* the share's, if it failed */
} exchange;

/* Its context is an exchange. */
keyless_send exchange_send;

/* Takes in parcels until all ranks have sent theirs, and frees the boxes. `ok` and the result are as in team_agree. */
bool exchange_finish(exchange *post, bool ok);

#endif
