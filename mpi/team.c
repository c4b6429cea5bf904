#include "team.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "support/interrupt.h"

enum { YIELDS = 64, MICROSECONDS_PER_REST = 4, LONGEST_REST = 250, NO_FAILURE = INT_MAX };

bool team_join(team *ranks) {
    *ranks = (team){.lock = PTHREAD_MUTEX_INITIALIZER,
                    .round = MPI_REQUEST_NULL,
                    .own.failure = NO_FAILURE,
                    .known.failure = NO_FAILURE};
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->size);
    MPI_Comm_dup(MPI_COMM_WORLD, &ranks->voters);
    return level >= MPI_THREAD_SERIALIZED;
}

void back_off(unsigned *idle) {
    if (*idle < YIELDS + LONGEST_REST) ++*idle;
    if (*idle <= YIELDS)
        sched_yield();
    else
        usleep((*idle - YIELDS) * MICROSECONDS_PER_REST);
}

void await(MPI_Request *request, MPI_Status *status) {
    int is_complete;
    for (unsigned idle = 0; MPI_Test(request, &is_complete, status), !is_complete;) back_off(&idle);
}

void combine(uint64_t *numbers, int count, MPI_Op operation) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, numbers, count, MPI_UINT64_T, operation, MPI_COMM_WORLD, &request);
    await(&request, MPI_STATUS_IGNORE);
}

static bool must_stop(const team *ranks) {
    return ranks->known.failure < ranks->rank || ranks->own.failure < ranks->rank;
}

team_news team_poll(team *ranks) {
    pthread_mutex_lock(&ranks->lock);
    if (ranks->round == MPI_REQUEST_NULL) {
        ranks->cast = ranks->own;
        MPI_Iallreduce(&ranks->cast, &ranks->count, 2, MPI_INT, MPI_MIN, ranks->voters, &ranks->round);
    }
    int is_complete;
    MPI_Test(&ranks->round, &is_complete, MPI_STATUS_IGNORE);
    if (is_complete) ranks->known = ranks->count;
    team_news news = ranks->known.failure == NO_FAILURE ? ALL_IS_WELL : LATER_RANK_FAILED;
    if (must_stop(ranks)) news = MUST_STOP;
    pthread_mutex_unlock(&ranks->lock);
    return news;
}

/* A rank that was told to stop has no failure of its own. */
static void note_failure(team *ranks, int failure) {
    pthread_mutex_lock(&ranks->lock);
    if (!must_stop(ranks)) ranks->own.failure = failure;
    pthread_mutex_unlock(&ranks->lock);
}

void team_alarm(team *ranks) { note_failure(ranks, ranks->rank - ranks->size); }

bool team_agree_doing(team *ranks, bool ok, bool (*chore)(void *context), void *context) {
    if (!ok) note_failure(ranks, was_interrupted() ? ranks->rank - ranks->size : ranks->rank);
    ranks->own.is_done = true;
    for (unsigned idle = 0; team_poll(ranks), !ranks->known.is_done;)
        if (chore && chore(context))
            idle = 0;
        else
            back_off(&idle);
    ranks->own.is_done = ranks->known.is_done = false;
    return ranks->known.failure == NO_FAILURE;
}

bool team_agree(team *ranks, bool ok) { return team_agree_doing(ranks, ok, NULL, NULL); }

bool team_progress(void *context, const char *phase, uint64_t done, uint64_t total) {
    (void)phase, (void)done, (void)total;
    return team_poll(context) != MUST_STOP && !was_interrupted();
}

int team_failed_rank(const team *ranks) {
    return ranks->known.failure == NO_FAILURE ? -1 : (ranks->known.failure + ranks->size) % ranks->size;
}
