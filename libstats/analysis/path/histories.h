/* Each thread's life, from the log, as spans that neither overlap nor leave gaps. */
#pragma once

#include "analysis/survey.h"
#include "base/counts.h"

enum {
    BRIEF_PROCESS_NS = 20 * 1000 * 1000, /* it may end before a sample is taken */
};

enum span_role {
    SPAN_UNTOLD, /* the log has nothing for it */
    SPAN_WORK,   /* on the CPU or storage, or waiting for either */
    SPAN_LOCKED, /* waiting for a lock whose holders are recorded */
    SPAN_ASLEEP,
    SPAN_AWAITING, /* another thread or process may have ended it */
};

struct span {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t awaited_ns; /* in which the thread was not busy, before this span */
    ais_id sample;
    int32_t waker;     /* as in the log */
    uint32_t previous; /* how many spans back the thread last waited on this stack, or 0 */
    uint8_t role;
    bool exact;    /* one call with its true edges, not a sample that stands for many */
    bool partial;  /* it had not ended */
    bool repeated; /* a wait on the same stack follows at once */
};

struct history {
    ais_id process;
    int32_t tid;
    ais_id thread;
    bool is_first; /* of its process */
    bool ended;    /* end_ns is when it finished, not just when it was last seen */
    uint64_t start_ns;
    uint64_t end_ns;
    struct span *spans;
    size_t count;
};

struct histories {
    struct history *all; /* by process, then thread id */
    size_t count;
    size_t *by_process; /* where each process's begin, and so where the one before's end */
    struct span *spans;
};

/* Every process gets at least its first thread. False if memory ran out; free it in either case. */
bool histories_build(struct histories *histories, const struct survey *survey);
void histories_free(struct histories *histories);

/* NULL if there is none. */
const struct history *history_of_thread(const struct histories *histories, ais_id process,
                                        int32_t tid);
const struct history *history_of_process(const struct histories *histories,
                                         const struct ais_profile *profile, ais_id process);

/* The span that leads up to an instant; NULL if the thread was not alive then. */
const struct span *history_span_at(const struct history *history, uint64_t time_ns);

/* How long it was alive and busy between two instants. */
uint64_t history_busy_ns(const struct history *history, uint64_t from_ns, uint64_t to_ns);

static inline uint64_t span_length_ns(const struct span *span)
{
    return span->end_ns - span->start_ns;
}

/* Whether the time is known to be the thread's own, rather than spent waiting for another. */
static inline bool span_is_busy(const struct span *span)
{
    return span->role != SPAN_AWAITING && span->role != SPAN_UNTOLD;
}

static inline const struct span *span_previous(const struct span *span)
{
    return span->previous ? span - span->previous : NULL;
}
