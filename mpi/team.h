/* The ranks of a job: how they wait for one another, and agree on which failure, if any, ends it.
 *
 * MPI's blocking calls spin, so every wait that may be long polls and sleeps instead. */
#ifndef KEYLESS_MPI_TEAM_H
#define KEYLESS_MPI_TEAM_H

#include <keyless.h>
#include <mpi.h>
#include <pthread.h>

/* The ranks take the least of each field, in one round after another, for as long as a step lasts. */
typedef struct vote {
    int failure; /* a rank; that less the number of ranks for an alarm; or INT_MAX */
    int is_done;
} vote;

typedef struct team {
    int rank, size;
    pthread_mutex_t lock; /* held for MPI's calls while threads run */
    MPI_Comm voters;
    MPI_Request round;
    vote own, cast, count, known;
} team;

bool team_join(team *ranks);

/* Ends a step on all ranks, and tells whether all steps have succeeded on all. Ranks read the input in order, so a
 * failure stops only the later ones, and the first is the one to report. While it waits, the second form does a chore,
 * which returns whether it found work. */
bool team_agree(team *ranks, bool ok);
bool team_agree_doing(team *ranks, bool ok, bool (*chore)(void *context), void *context);

/* Reports a failure that has no place in the input, and so stops every rank. */
void team_alarm(team *ranks);

/* Any thread may ask during a step, and some must, now and then, for news to spread. */
typedef enum team_news { ALL_IS_WELL, LATER_RANK_FAILED, MUST_STOP } team_news;
team_news team_poll(team *ranks);

/* Its context is a team. It also cancels after an interrupt. */
keyless_progress team_progress;

/* These give the rank whose failure was agreed on, or -1, and whether that was an alarm. */
int team_failed_rank(const team *ranks);
static inline bool team_is_alarmed(const team *ranks) { return ranks->known.failure < 0; }

/* Gives up the CPU, for longer as `idle` counts more calls. Zero it when there was work. */
void back_off(unsigned *idle);
void await(MPI_Request *request, MPI_Status *status);

/* Replaces each number with its sum, least or greatest over the ranks. */
void combine(uint64_t *numbers, int count, MPI_Op operation);

#endif
