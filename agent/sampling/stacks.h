/* The table of distinct stacks and their weights. Safe in a signal handler; the writer is held. */
#pragma once

#include "publish/writer.h"
#include "rprof/sampling.h"
#include "rprof/waits.h"
#include "unwind/unwind.h"

/* The stack that is `caller`, or nothing, with one more frame inside it. 0 if there is no room. */
rprof_ref stack_push(struct writer *writer, rprof_ref caller, rprof_ref origin, uint64_t address);

/* The same for a whole walk, which may be NULL. When room is short only its innermost frame is
 * kept. */
rprof_ref stack_intern(struct writer *writer, const struct stack *walk);

/* One frame, inside a marker that says why its callers are missing. */
rprof_ref stack_of_frame(struct writer *writer, const char *marker, struct frame frame);

struct sample {
    enum rprof_sample_kind kind;
    rprof_ref stack;
    rprof_ref object;
    uint32_t op;
    uint64_t count;
    uint64_t weight;
    uint64_t end_ns; /* when it was taken */
    uint16_t cause;
    bool estimated;
    uint64_t length_ns; /* of a call or wait that weighs exactly its own time; else 0 */
    uint32_t waker;     /* the thread that ended a wait, or 0 */
};

/* What a thread is doing that is in such a sample. */
enum rprof_time_cause sample_cause(const struct sample *sample);

/* Every sample of every kind ends here. When room is short it loses its object, then its stack. */
void sample_record(struct writer *writer, struct sample sample);

void stacks_process_starts(void);
