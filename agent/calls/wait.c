#include "calls/wait.h"

#include "calls/timing.h"
#include "calls/wakers.h"
#include "intercept/binding.h"
#include "platform/token_bucket.h"
#include "sampling/part.h"

rprof_ref wait_object(struct object object)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;
    rprof_ref ref = writer ? object_find(writer, object) : 0;

    io_leave(writer);
    return ref;
}

static struct object located(struct writer *writer, struct object object, bool discovers)
{
    struct frame variable = unwind_locate_variable(writer, object.number, discovers);

    object.origin = variable.origin;
    object.origin_address = variable.address;
    return object;
}

static rprof_ref find_object_at(struct writer *writer, struct object object)
{
    /* Asking the loader's list takes system calls, and most new objects are on the heap. */
    static const struct token_bucket discovery = {.interval_ns = 4 * 1000 * 1000, .burst = 16};

    object = located(writer, object, false);

    rprof_ref known = object_known(writer, object);

    if (!known && !object.origin &&
        token_bucket_take(&sampling_part(writer)->discovery_budget_ns, discovery, clock_now()))
        object = located(writer, object, true);
    return known ?: object_find(writer, object);
}

rprof_ref wait_object_at(const char *sort, const void *address, unsigned holder_offset)
{
    struct writer *writer = agent_writer();
    struct sampling_part *part = writer ? sampling_part(writer) : NULL;
    struct recent_object *recent =
        part ? &part->recent_objects[(uintptr_t)address / sizeof(uint64_t) % RECENT_OBJECTS] : NULL;
    uint32_t unloads = (uint32_t)binding_unloads();

    if (recent &&
        unlikely(recent->address != address || recent->sort != sort || recent->unloads != unloads))
        *recent = (struct recent_object){
            address, sort, unloads,
            find_object_at(writer, (struct object){RPROF_OBJECT_ADDRESS, sort, (uintptr_t)address,
                                                   holder_offset})};

    rprof_ref ref = recent ? recent->ref : 0;

    io_leave(writer);
    return ref;
}

bool wait_admit(struct io_call *call, uintptr_t caller)
{
    call->generation = 0;
    call->stack = 0;
    call->caller = caller;
    return agent_active() && this_thread.writer && !(this_io.call && timing_is_nested(call));
}

void wait_take_stack(struct io_call *call)
{
    call->stack = waits_find_stack(call, call->caller);
}

void wait_start(struct io_call *call, enum rprof_time_cause cause, rprof_ref object)
{
    struct rprof_writer *slot = this_thread.writer ? this_thread.writer->slot : NULL;

    if (!slot)
        return;
    call->generation = descriptor_generation;
    call->descriptor = NULL;
    call->file = object;
    call->waker = 0;
    call->op = RPROF_OP_NONE;
    call->interface = (uint8_t)cause;
    call->outer.call = 0;
    call->start_ns = clock_now();
    this_io.call = (uintptr_t)call;
    timing_publish(slot, RPROF_OP_NONE, (enum rprof_interface)cause, object, call->caller,
                   call->start_ns);
    rprof_release(&slot->call_stack, call->stack);
}

void wait_begin(struct io_call *call, enum rprof_time_cause cause, rprof_ref object,
                uintptr_t caller)
{
    if (!wait_admit(call, caller))
        return;
    if (cause != RPROF_TIME_CHILD || !waits_process_is_young())
        wait_take_stack(call);
    holders_refresh_if_due();
    wait_start(call, cause, object);
}

void wait_begin_at(struct io_call *call, enum rprof_time_cause cause, const char *sort,
                   const void *address, uintptr_t caller)
{
    if (!wait_admit(call, caller))
        return;
    wait_take_stack(call);
    holders_refresh_if_due();
    wakers_expect(address);
    wait_start(call, cause, wait_object_at(sort, address, 0));
}

static struct sample sample_of(const struct io_call *call)
{
    return (struct sample){
        RPROF_SAMPLE_WAIT,        .stack = call->stack,    .object = call->file,
        .cause = call->interface, .weight = call->time_ns, .end_ns = call->start_ns + call->time_ns,
        .waker = call->waker,
    };
}

/*
 * The published start has moved on by whatever else the thread did meanwhile. If a handler has
 * jumped, but only within itself, the wait has been counted up to then.
 */
ALWAYS_INLINE bool stop_at(struct io_call *call, uintptr_t place)
{
    if (!call->generation)
        return false;
    if (likely(agent_attached() && this_thread.writer && this_io.call == place))
        call->start_ns = this_thread.writer->slot->call_start_ns;
    else if (call->start_ns < this_waits.abandoned_ns)
        call->start_ns = this_waits.abandoned_ns;
    return timing_stop(call);
}

ALWAYS_INLINE bool stop(struct io_call *call)
{
    return stop_at(call, (uintptr_t)call);
}

void wait_end(struct io_call *call)
{
    if (stop(call))
        waits_wait_ended(sample_of(call));
}

void wait_end_saved(const struct saved_wait *saved)
{
    struct io_call call = saved->call;

    if (agent_active() && stop_at(&call, saved->place))
        waits_wait_ended(sample_of(&call));
}

void wait_end_holding(struct io_call *call, const void *lock)
{
    if (!stop(call))
        return;

    struct sample wait = sample_of(call);

    if (call->interface != RPROF_TIME_THREAD)
        holders_stop_waiting();
    waits_lock_won(&wait, (uintptr_t)lock);
}

uint64_t wait_pause(struct io_call *call)
{
    return stop(call) ? call->start_ns : 0;
}

void wait_resume(struct io_call *call, uint64_t start_ns)
{
    if (!call->generation || !start_ns)
        return;
    call->start_ns = start_ns;
    rprof_release(&this_thread.writer->slot->call_start_ns, start_ns);
}
