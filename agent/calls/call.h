/*
 * A timed call, published while it is in flight and sampled as a wait. Safe in a signal handler.
 * All of this keeps errno, and none of it may be called while a writer is held.
 *
 *     struct io_call call;
 *
 *     io_call_begin(&call, RPROF_OP_WAIT, RPROF_VIA_IO_URING, 0, CALLER);
 *     result = NEXT(name)(...);
 *     if (io_call_end(&call))
 *         io_count((struct outcome){..., .time_ns = call.time_ns});
 */
#pragma once

#include "calls/descriptors.h"
#include "publish/cells.h"

/* In a wrapper, or in what is always inlined into one: where it returns to. */
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* A call in flight that a signal handler, or a library beneath it, has interrupted with another. */
struct outer_call {
    uintptr_t call; /* the address of its io_call; 0 if there is none, and the rest is not set */
    uint64_t start_ns;
    uint64_t pc;
    rprof_ref file;
    rprof_ref stack;
    uint8_t op;
    uint8_t interface;
};

/* What the wrappers beneath a claim moved, and did not count. */
struct io_claimed {
    uint64_t ops;
    uint64_t bytes;
};

/* Must be on the stack. */
struct io_call {
    uint32_t generation; /* 0 if the call is not measured */
    rprof_ref file;
    uint8_t op;
    uint8_t interface;
    uint8_t kind;
    rprof_ref stack;               /* of a wait; may be 0 */
    struct descriptor *descriptor; /* for a call on one; may be NULL */
    uint64_t stamp;                /* the descriptor's as the call began, or 0 */
    int fd;
    uint32_t waker; /* the thread that ended a wait, or 0 */
    uintptr_t caller;
    uint64_t start_ns;
    uint64_t time_ns; /* set by io_call_end() */
    struct outer_call outer;
    const struct descriptor *outer_claim;
    struct io_claimed outer_claimed;
};

void io_process_forked(void);
/* Before pthread_create: the last chance to open a file with no other thread about. */
void io_before_thread(void);
/* The thread has just lost its writer. */
void io_thread_ends(void);

/* Asks agent_active() itself. `file` may be 0. */
void io_call_begin(struct io_call *call, enum rprof_op op, enum rprof_interface interface,
                   rprof_ref file, uintptr_t caller);

/* The same for a call on a descriptor. */
void io_call_begin_on(struct io_call *call, enum rprof_op op, enum rprof_interface interface,
                      int fd, uintptr_t caller);

/* The same for a call on a path, which may be a bad pointer. */
void io_call_begin_at(struct io_call *call, enum rprof_op op, enum rprof_interface interface,
                      int directory_fd, const char *path, uintptr_t caller);

/* Counts nothing. If false, the call was not measured or the process has forked: touch nothing. */
bool io_call_end(struct io_call *call);

/* Takes a writer and counts. Needs agent_active(). */
void io_count(struct outcome outcome);

/* Counts an ended call that moved no data. `error` is an errno, or 0. */
void io_count_call(const struct io_call *call, int error);

/* Ends and counts such a call, which failed if `result` is negative. Returns `result`. */
long io_call_finish(struct io_call *call, long result);

/* The thread is about to jump out of whatever calls it is in. Asks agent_active() itself. */
void io_calls_abandoned(void);

/*
 * Between these two, which go inside io_call_begin_on() and io_call_end(), this thread's reads,
 * writes and syncs of the call's file, through any descriptor, are the outer call's to count.
 */
void io_claim_begin(struct io_call *call);
struct io_claimed io_claim_end(const struct io_call *call);

/*
 * For a library whose own threads do the work: the positioned reads and writes and the queues of
 * this code are counted by someone else from now on, so call it before they start. There is room
 * for two ranges.
 */
void io_claim_code(uintptr_t start, uintptr_t end);

/*
 * Sets the offset and pattern of a transfer of `outcome->bytes`, of `length` asked for, and
 * moves the descriptor's position if `offset` is -1. The writer must be held, or be NULL.
 */
void io_note_pattern(struct writer *writer, struct descriptor *descriptor, int64_t offset,
                     uint64_t length, struct outcome *outcome);
