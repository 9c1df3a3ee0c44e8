/* Who ended a wait. */
#pragma once

#include "analysis/path/channels.h"

enum waker_kind {
    WAKER_SIGNALLED, /* it made something ready, and lives on */
    WAKER_FINISHED,  /* its end, or that of its task, ended the wait */
    WAKER_SERVED,    /* it answered a request or let go of a lock: nothing before that counts */
};

struct waker {
    const struct history *thread; /* NULL if nobody is known */
    enum waker_kind kind;
};

struct wakers {
    const struct ais_profile *profile;
    const struct survey *survey;
    const struct histories *histories;
    struct channels channels;
    struct ranked_history *by_slot; /* by row of AIS_THREADS, then start */
    struct ranked_history *by_end;  /* first threads, by parent, then end */
    struct ranked_history *by_pid;  /* the same, by parent, then pid */
    size_t processes;
    size_t looks_left; /* at candidates, so that no profile takes long */
};

/* False if memory ran out. Close it in either case. */
bool wakers_open(struct wakers *wakers, struct ais_profile *profile, const struct survey *survey,
                 const struct histories *histories);
void wakers_close(struct wakers *wakers);

/* For the part of a wait that lies before `until_ns`. The waker began before then. */
struct waker wakers_find(struct wakers *wakers, const struct history *waiter,
                         const struct span *wait, uint64_t until_ns);
