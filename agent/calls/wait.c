#include "calls/wait.h"

#include "calls/timing.h"

rprof_ref wait_object(struct object object)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;
    rprof_ref ref = writer ? object_find(writer, object) : 0;

    io_leave(writer);
    return ref;
}

void wait_begin(struct io_call *call, enum rprof_time_cause cause, rprof_ref object,
                uintptr_t caller)
{
    call->generation = 0;
    call->descriptor = NULL;
    call->file = object;
    call->kind = WAIT_STACKS;
    if (agent_active())
        timing_start(call, RPROF_OP_NONE, (enum rprof_interface)cause, caller, clock_now());
}

void wait_end(struct io_call *call)
{
    if (timing_stop(call))
        waits_wait_ended((struct sample){
            RPROF_SAMPLE_WAIT,
            .object = call->file,
            .cause = call->interface,
            .weight = call->time_ns,
            .end_ns = call->start_ns + call->time_ns,
        });
}
