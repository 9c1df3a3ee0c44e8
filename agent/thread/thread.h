/* Every wrapper's first question: is this thread being measured? Safe in a signal handler. */
#pragma once

#include "platform/variables.h"
#include "publish/writer.h"
#include "thread/hooks.h"

/* No process has this epoch, and no thread has 0, which is what a wiped page reads. */
#define NO_EPOCH UINT64_MAX

struct thread {
    struct writer *writer; /* NULL if the segment had no room for one */
    uint64_t epoch;        /* equals *agent_epoch while this thread is measured */
    uint32_t tid;
};

extern INTERNAL __thread struct thread this_thread;

/* Points into a page that any kind of fork wipes. */
extern INTERNAL const uint64_t *agent_epoch;

/* The fast half of agent_active(), for a caller whose slow path asks that. */
ALWAYS_INLINE bool agent_attached(void)
{
    return likely(this_thread.epoch == *agent_epoch);
}

/*
 * If false, touch no state of the agent: it is off or still starting, or this is a vfork child on
 * its parent's memory. Ask again after any call that may block: a signal handler may have forked.
 */
ALWAYS_INLINE bool agent_active(void)
{
    return agent_attached() || hooks.attach();
}

/* After agent_active(): a held writer, or NULL. */
ALWAYS_INLINE struct writer *agent_writer(void)
{
    return likely(this_thread.writer) ? writer_enter(this_thread.writer) : NULL;
}
