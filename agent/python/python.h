/* The Python frames of the calling thread. Safe in a signal handler; the writer must be held. */
#pragma once

#include "cpython/awaits.h"
#include "unwind/interpreter.h"

extern INTERNAL const struct interpreter_ops python_ops;

/* True until a walk has come upon an interpreter whose frames can be read. */
extern INTERNAL bool python_absent;

/*
 * The line that the thread is running, or false. It is for the start of a wrapped call, and makes
 * no system call once it has seen that line. Test python_absent first.
 */
bool python_top_frame(struct writer *writer, struct frame *frame);

/* Of all the thread's frames and their lines, for the same moment and at a lower price than a walk.
 */
uint64_t python_stack_hash(struct writer *writer);

/*
 * If `stack` is that of an asyncio loop which polls, the part of it that ends in the loop; else 0.
 * It needs no writer.
 */
rprof_ref python_event_loop(rprof_ref stack);

/* The coroutines that the thread's loop waits for, outermost first. Good until the next call. */
struct awaited {
    unsigned count;
    struct frame frames[AWAIT_FRAMES];
};

const struct awaited *python_awaited(struct writer *writer, uint64_t waited_ns);

/* About the innermost of those. The socket is -1 unless it reads from one. */
bool python_awaits_sleep(struct writer *writer);
int python_awaited_socket(struct writer *writer);
