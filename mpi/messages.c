#include "messages.h"

#include "support/bytes.h"

enum { PACKET_BYTES = 1 << 20 };

static int packet_size(size_t left) { return left < PACKET_BYTES ? (int)left : PACKET_BYTES; }

void broadcast(const team *ranks, keyless_bytes *message, buffer *room) {
    uint64_t size = ranks->rank == 0 ? message->size : 0;
    combine(&size, 1, MPI_SUM);
    if (ranks->rank > 0) *message = (keyless_bytes){buffer_reserve(room, size), size};
    for (size_t done = 0; done < size; done += PACKET_BYTES) {
        MPI_Request request;
        MPI_Ibcast((char *)message->data + done, packet_size(size - done), MPI_BYTE, 0, MPI_COMM_WORLD, &request);
        await(&request, MPI_STATUS_IGNORE);
    }
}

static void send_packet(int peer, int tag, const void *data, int size) {
    MPI_Request request;
    MPI_Issend(data, size, MPI_BYTE, peer, tag, MPI_COMM_WORLD, &request);
    await(&request, MPI_STATUS_IGNORE);
}

/* Appends the packet, and returns its tag. */
static int receive_packet(int peer, buffer *room) {
    MPI_Request request;
    MPI_Status status;
    int size;
    MPI_Irecv(buffer_reserve(room, PACKET_BYTES), PACKET_BYTES, MPI_BYTE, peer, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    await(&request, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    room->size += (size_t)size;
    return status.MPI_TAG;
}

/* A message ends with its first packet that is not full. */
static bool send_messages(const collection *all) {
    keyless_bytes message;
    do {
        if (!all->produce(all->context, &message)) {
            send_packet(0, TAG_FAILURE, NULL, 0);
            return false;
        }
        const char *data = message.size ? message.data : "";
        for (size_t done = 0; done <= message.size; done += PACKET_BYTES)
            send_packet(0, TAG_PACKET, data + done, packet_size(message.size - done));
    } while (message.size);
    return true;
}

/* The result is empty after the sender's last message, or after its failure. */
static keyless_bytes receive_message(collection *all) {
    size_t before;
    all->room.size = 0;
    do {
        before = all->room.size;
        all->sender_failed = receive_packet(all->sender, &all->room) == TAG_FAILURE;
    } while (all->room.size - before == PACKET_BYTES);
    return bytes_in(&all->room);
}

keyless_status collect_next(void *context, keyless_bytes *message, keyless_error *error) {
    collection *all = context;
    *message = (keyless_bytes){0};
    while (all->sender < all->ranks->size) {
        if (all->sender == 0)
            all->sender_failed = !all->produce(all->context, message);
        else
            *message = receive_message(all);
        if (all->sender_failed) return error->status = KEYLESS_ERROR_CANCELLED;
        if (message->size) break;
        if (++all->sender < all->ranks->size) send_packet(all->sender, TAG_TURN, NULL, 0);
    }
    return KEYLESS_OK;
}

/* After a failure, rank 0 lets the rank that is sending finish, and tells the later ones not to start. */
static void dismiss_senders(collection *all) {
    if (all->sender > 0 && all->sender < all->ranks->size && !all->sender_failed)
        while (receive_message(all).size) continue;
    for (int peer = all->sender + 1; peer < all->ranks->size; peer++) send_packet(peer, TAG_FAILURE, NULL, 0);
}

bool collection_finish(collection *all, bool ok) {
    if (all->ranks->rank > 0) {
        ok = receive_packet(0, &all->room) != TAG_TURN || send_messages(all);
    } else {
        dismiss_senders(all);
        ok |= all->sender_failed && all->sender > 0; /* that rank has the reason */
    }
    buffer_free(&all->room);
    return team_agree(all->ranks, ok);
}
