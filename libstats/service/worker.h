/* A thread that does one task again and again, and takes none of the program's signals. */
#pragma once

#include <ais-stats/base.h>
#include <pthread.h>

/* Returns how many milliseconds to rest. */
typedef unsigned worker_task(void *argument);

struct worker {
    worker_task *task; /* NULL while there is no thread */
    void *argument;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
};

enum ais_status worker_start(struct worker *worker, worker_task *task, void *argument);

/* Waits for a task that is under way. Accepts a worker that is not running. */
void worker_stop(struct worker *worker);
