/* The start and the end of a call, in line for the wrappers that must be fastest. See call.h. */
#pragma once

#include "calls/call.h"
#include "calls/state.h"
#include "platform/clock.h"
#include "sampling/waits.h"

/* With this_io.call set: whether that call is still in flight. If not, it is forgotten. */
bool timing_is_nested(const struct io_call *call);
void timing_save_outer(struct io_call *call, struct rprof_writer *slot);
void timing_restore_outer(const struct io_call *call, struct rprof_writer *slot);

/* After this_io.call is set, which tells a signal handler to put these fields back. */
ALWAYS_INLINE void timing_publish(struct rprof_writer *slot, enum rprof_op op,
                                  enum rprof_interface interface, rprof_ref file, uintptr_t caller,
                                  uint64_t now_ns)
{
    signal_fence();
    rprof_store(&slot->call_file, file);
    rprof_store(&slot->call_op, (uint8_t)op);
    rprof_store(&slot->call_interface, (uint8_t)interface);
    rprof_store(&slot->call_pc, caller);
    rprof_store(&slot->call_stack, 0);
    rprof_release(&slot->call_start_ns, now_ns);
}

/* Needs agent_active(), and the call's file, kind and descriptor. */
ALWAYS_INLINE void timing_start(struct io_call *call, enum rprof_op op,
                                enum rprof_interface interface, uintptr_t caller, uint64_t now_ns)
{
    struct writer *writer = this_thread.writer;

    call->generation = descriptor_generation;
    call->caller = caller;
    call->op = (uint8_t)op;
    call->interface = (uint8_t)interface;
    call->outer.call = this_io.call;
    if (likely(writer)) {
        struct rprof_writer *slot = writer->slot;

        if (unlikely(call->outer.call))
            timing_save_outer(call, slot);
        this_io.call = (uintptr_t)call;
        timing_publish(slot, op, interface, call->file, caller, now_ns);
    }
    call->start_ns = waits_call_begins(call->kind, now_ns);
}

/* Needs agent_active(). `entry` may be NULL. */
ALWAYS_INLINE void timing_start_with(struct io_call *call, enum rprof_op op,
                                     enum rprof_interface interface, struct descriptor *entry,
                                     uintptr_t caller)
{
    uint64_t now_ns = clock_now();

    if (unlikely(now_ns >= this_io.verify_due_ns) && entry) {
        entry = descriptor_verify(entry, now_ns);
        now_ns = clock_now();
    }
    call->descriptor = entry;
    call->stamp = likely(entry) ? descriptor_stamp(entry) : 0;
    call->file = likely(entry) ? entry->file : 0;
    call->kind = likely(entry) ? entry->kind : RPROF_KIND_UNKNOWN;
    timing_start(call, op, interface, caller, now_ns);
}

/* As io_call_end(), but the wait is the caller's to report. */
ALWAYS_INLINE bool timing_stop(struct io_call *call)
{
    if (unlikely(!call->generation))
        return false;

    uint64_t now_ns = clock_now();

    if (unlikely(!agent_active() || call->generation != descriptor_generation))
        return false;
    call->time_ns = clock_between(call->start_ns, now_ns);
    if (likely(this_thread.writer)) {
        struct rprof_writer *slot = this_thread.writer->slot;

        rprof_store(&slot->call_start_ns, 0);
        __atomic_thread_fence(__ATOMIC_RELEASE);
        if (unlikely(call->outer.call))
            timing_restore_outer(call, slot);
        signal_fence();
        this_io.call = call->outer.call;
    }
    return true;
}

ALWAYS_INLINE void timing_report_wait(const struct io_call *call)
{
    waits_call_ended(call->op, call->file, call->time_ns, call->start_ns + call->time_ns);
}
