/* A thread that does one chore again and again, and takes none of the program's signals. */
#pragma once

#include <ais-stats/base.h>
#include <pthread.h>

/* Returns how many milliseconds to rest. */
typedef unsigned worker_chore(void *argument);

struct worker {
    worker_chore *chore; /* NULL while there is no thread */
    void *argument;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t dismissal;
    bool dismissed;
};

enum ais_status worker_start(struct worker *worker, worker_chore *chore, void *argument);

/* Waits for a chore that is under way. Accepts a worker that is not running. */
void worker_stop(struct worker *worker);

uint64_t monotonic_ns(void);
