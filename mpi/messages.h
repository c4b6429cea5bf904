/* Messages of any size between rank 0 and the others. They go in packets, since MPI counts in ints. */
#ifndef KEYLESS_MPI_MESSAGES_H
#define KEYLESS_MPI_MESSAGES_H

#include "support/buffer.h"
#include "team.h"

enum { TAG_PARCEL, TAG_TURN, TAG_PACKET, TAG_FAILURE };

/* Replaces the other ranks' `message` with rank 0's. Their copies lie in `room`. */
void broadcast(const team *ranks, keyless_bytes *message, buffer *room);

/* Gives a rank's next message, and at last an empty one. */
typedef bool producer(void *context, keyless_bytes *message);

/* Rank 0 takes its own messages, then those of rank 1, and so on, so it holds one at a time. Set the first three fields
 * and zero the rest. */
typedef struct collection {
    team *ranks;
    producer *produce;
    void *context;
    int sender;
    bool sender_failed;
    buffer room;
} collection;

/* Only rank 0 calls this. Its context is a collection. */
keyless_receive collect_next;

/* All ranks call this, and all but rank 0 send their messages in it. `ok` is rank 0's outcome; see team_agree. */
bool collection_finish(collection *all, bool ok);

#endif
