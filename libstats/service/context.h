/* One user of the sampling service. Take `control`, a buffer's lock, `naming`, `reading`: in order.
 */
#pragma once

#include <ais-stats/sampling.h>
#include <limits.h>
#include <pthread.h>

#include "rprof/sampling.h"
#include "segment/segment.h"
#include <ais-stats/base.h>

/* A thread that does one task again and again, and takes none of the program's signals. */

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

/* The context's dealings with one device. */
struct hold {
    rprof_ref device; /* 0 until the target has published it */
    void *holder_seat;
    void *started_seat;
    struct ais_buffer *buffer;
};

struct ais_sampling {
    int pid;
    char root[PATH_MAX];
    int fd; /* the segment, writable */
    uint64_t epoch_offset_ns;

    pthread_mutex_t control;
    struct hold holds[RPROF_MAX_DEVICES];
    struct ais_buffer *buffers;
    bool started;
    struct worker heart;

    pthread_mutex_t naming;
    struct namer *namer;

    pthread_mutex_t reading;
    struct segment *segment;
    void *frames; /* a tsearch() tree */
};

/* Takes `control`, unless the context is NULL or this is a callback, which would deadlock. */
enum ais_status context_enter(struct ais_sampling *context);
/* Returns `status`. */
enum ais_status context_leave(struct ais_sampling *context, enum ais_status status);

enum ais_status context_snapshot(struct ais_sampling *context, struct snapshot **snapshot);

/* These copy from the segment as it is now. */
enum ais_status context_read(const struct ais_sampling *context, uint64_t offset, void *copy,
                             size_t bytes);
void context_read_text(const struct ais_sampling *context, rprof_ref ref, char *text,
                       size_t capacity);

/* With `control`: the record of a device, after which holds[device] is good. */
enum ais_status context_device(struct ais_sampling *context, uint32_t device,
                               struct rprof_device *record);

/* With `control`. */
enum ais_status context_stop(struct ais_sampling *context);
