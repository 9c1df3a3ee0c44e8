/*
 * Taking call stacks. All of this is safe in a signal handler, takes no lock, cannot fault, keeps
 * errno, and needs about 2 KiB of the stack. `writer` is the calling thread's, and is held.
 */
#pragma once

#include <ucontext.h>

#include "publish/writer.h"
#include "rprof/code.h"

enum {
    STACK_FRAMES = 128,
};

/* As in rprof/code.h. A return address has had 1 subtracted, and so lies within its call. */
struct frame {
    uint64_t address;
    rprof_ref origin;
};

/*
 * Innermost first, with interpreted frames merged in and the agent's own left out. Where the walk
 * failed or stopped stands a marker, "[incomplete]" or "[truncated]".
 */
struct stack {
    unsigned count;
    bool complete;
    bool in_handler; /* a signal frame lies inside the innermost of the agent's own */
    struct frame frames[STACK_FRAMES + 1];
};

void unwind_process_starts(bool forked);

/* The result belongs to the writer, until its next walk. NULL if memory ran out. */
const struct stack *unwind_context(struct writer *writer, const ucontext_t *context);
const struct stack *unwind_here(struct writer *writer);
/* From capture_registers() in a function that has not returned, and may be on another stack. */
const struct stack *unwind_from(struct writer *writer, const uint64_t registers[4]);

/* The frame of one instruction of this process. */
struct frame unwind_locate(struct writer *writer, uintptr_t pc);

/*
 * The same for a variable. One that is in no module has no origin; unless this `discovers`, neither
 * has one in a module that no walk has met.
 */
struct frame unwind_locate_variable(struct writer *writer, uintptr_t address, bool discovers);

/* The return addresses that a walk read, by which the same stack can be known without a walk. */
struct trail {
    uintptr_t depth; /* where on the stack it starts */
    uint32_t count;
    bool broken; /* the walk went where this cannot follow, as through a signal frame */
    struct {
        uint32_t offset; /* from `depth` */
        uint32_t low_half;
    } returns[STACK_FRAMES];
};

/* As unwind_from(). The trail has only its depth set. */
const struct stack *unwind_with_trail(struct writer *writer, const uint64_t registers[4],
                                      struct trail *trail);

/* For a thread at the trail's depth. Each match shows that the next place is still on the stack. */
static inline bool trail_is_current(const struct trail *trail)
{
    for (uint32_t i = 0; i < trail->count; i++) {
        const uint64_t *place = (const uint64_t *)(trail->depth + trail->returns[i].offset);

        if ((uint32_t)rprof_load(place) != trail->returns[i].low_half)
            return false;
    }
    return true;
}
