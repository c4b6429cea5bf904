#include "exchange.h"

#include "messages.h"
#include "support/bytes.h"

enum { MOST_TO_ONE_RANK = 4 }; /* which bounds what MPI holds for a rank that falls behind */

static void add_parcel(exchange *post, keyless_bytes parcel) {
    keyless_error error;
    if (keyless_share_add(post->share, parcel, &error) == KEYLESS_OK) return;
    pthread_mutex_lock(&post->ranks->lock);
    post->error = error;
    pthread_mutex_unlock(&post->ranks->lock);
    team_alarm(post->ranks);
}

static bool is_long(const box *slot) { return slot->parcel.size > USUAL_PARCEL; }

static void empty_box(box *slot) {
    if (is_long(slot)) buffer_free(&slot->parcel);
    slot->parcel.size = 0;
    slot->state = BOX_EMPTY;
}

static bool has_arrived(box *slot) {
    int is_complete = false;
    if (slot->state == BOX_MOVING) MPI_Test(&slot->request, &is_complete, MPI_STATUS_IGNORE);
    return is_complete;
}

/* Returns NULL if all the boxes are in use, or if one holds a long parcel. */
static box *find_empty(box *boxes, size_t count) {
    box *found = NULL;
    for (box *slot = boxes; slot < boxes + count; slot++) {
        if (is_long(slot)) return NULL;
        if (!found && slot->state == BOX_EMPTY) found = slot;
    }
    return found;
}

static void start_receiving(exchange *post) {
    for (box *slot; (slot = find_empty(post->in, INBOXES));) {
        int is_waiting, size;
        MPI_Message message;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, TAG_PARCEL, MPI_COMM_WORLD, &is_waiting, &message, &status);
        if (!is_waiting) return;
        MPI_Get_count(&status, MPI_BYTE, &size);
        MPI_Imrecv(buffer_reserve(&slot->parcel, (size_t)size), size, MPI_BYTE, &message, &slot->request);
        slot->parcel.size = (size_t)size;
        slot->state = BOX_MOVING;
    }
}

/* Adds the parcels that have come to the share, outside the lock. Returns whether there were any. */
static bool take_parcels(void *context) {
    exchange *post = context;
    bool has_taken = false;
    pthread_mutex_lock(&post->ranks->lock);
    start_receiving(post);
    for (box *slot = post->in; slot < post->in + INBOXES; slot++) {
        if (!has_arrived(slot)) continue;
        slot->state = BOX_OPENED;
        pthread_mutex_unlock(&post->ranks->lock);
        add_parcel(post, bytes_in(&slot->parcel));
        pthread_mutex_lock(&post->ranks->lock);
        empty_box(slot);
        has_taken = true;
    }
    pthread_mutex_unlock(&post->ranks->lock);
    return has_taken;
}

static void take_or_back_off(exchange *post, unsigned *idle) {
    if (take_parcels(post))
        *idle = 0;
    else
        back_off(idle);
}

/* A record is at most LONGEST_RECORD, so a parcel's size fits an int. */
static bool try_sending(exchange *post, int peer, keyless_bytes parcel) {
    pthread_mutex_lock(&post->ranks->lock);
    int on_their_way = 0;
    for (box *slot = post->out; slot < post->out + OUTBOXES; slot++) {
        if (has_arrived(slot)) empty_box(slot);
        on_their_way += slot->state == BOX_MOVING && slot->peer == peer;
    }
    box *slot = on_their_way < MOST_TO_ONE_RANK ? find_empty(post->out, OUTBOXES) : NULL;
    if (slot) {
        buffer_append(&slot->parcel, parcel.data, parcel.size);
        slot->state = BOX_MOVING;
        slot->peer = peer;
        MPI_Issend(slot->parcel.data, (int)parcel.size, MPI_BYTE, peer, TAG_PARCEL, MPI_COMM_WORLD, &slot->request);
        post->bytes_sent += parcel.size;
    }
    pthread_mutex_unlock(&post->ranks->lock);
    return slot;
}

keyless_status exchange_send(void *context, uint32_t share, keyless_bytes parcel, keyless_error *error) {
    exchange *post = context;
    const team_news news = team_poll(post->ranks);
    if (news == MUST_STOP) return error->status = KEYLESS_ERROR_CANCELLED;
    /* After a later rank's failure, reading goes on only to find an earlier fault. */
    if (news == ALL_IS_WELL && (int)share == post->ranks->rank)
        add_parcel(post, parcel);
    else if (news == ALL_IS_WELL)
        for (unsigned idle = 0; !try_sending(post, (int)share, parcel);) take_or_back_off(post, &idle);
    take_parcels(post);
    return KEYLESS_OK;
}

/* A synchronous send ends only once it is being received. So when all ranks' sends have ended, what is left to come is
 * in the inboxes. */
bool exchange_finish(exchange *post, bool ok) {
    unsigned idle = 0;
    for (box *slot = post->out; slot < post->out + OUTBOXES; slot++) {
        while (slot->state == BOX_MOVING && !has_arrived(slot)) take_or_back_off(post, &idle);
        buffer_free(&slot->parcel);
    }
    team_agree_doing(post->ranks, ok, take_parcels, post);
    for (box *slot = post->in; slot < post->in + INBOXES; slot++) {
        while (slot->state == BOX_MOVING) take_or_back_off(post, &idle);
        buffer_free(&slot->parcel);
    }
    return team_agree(post->ranks, true);
}
