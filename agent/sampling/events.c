/* Starting and stopping the sampler's parts, as processes and threads come and go. */
#include "sampling/events.h"

#include "platform/clock.h"
#include "sampling/holders.h"
#include "sampling/log.h"
#include "sampling/mappings.h"
#include "sampling/places.h"
#include "sampling/stacks.h"
#include "sampling/ticks.h"
#include "sampling/timeline.h"
#include "sampling/usage.h"
#include "sampling/waits.h"
#include "signals/actions.h"
#include "signals/altstack.h"
#include "signals/tick_signal.h"

/* That of the image's first thread, until it has started. */
static struct thread_past first_past;

void sampling_process_starts(struct thread_past past)
{
    bool forked = past.kind == PAST_NONE;

    first_past = past;
    ticks_process_starts(forked);
    stacks_process_starts();
    log_process_starts(forked);
    holders_process_starts();
    places_process_starts();
    timeline_process_starts(clock_now());
    sampler_process_starts(forked);
    if (sampler_is_on())
        actions_borrow(SIGURG);
}

void sampling_thread_starts(void)
{
    waits_thread_starts();
    if (!this_thread.writer)
        return;
    ticks_thread_starts((struct thread_past){
        __atomic_exchange_n(&first_past.kind, PAST_UNCOUNTED, __ATOMIC_RELAXED),
        first_past.queued_ns});
    places_thread_starts();
    altstack_thread_starts(sampler_is_on());
    if (sampler_is_on())
        tick_signal_thread_starts();
}

void sampling_thread_ends(void)
{
    if (!this_thread.writer)
        return;
    if (sampler_is_on())
        tick_signal_thread_ends();
    altstack_thread_ends();
    ticks_thread_ends();
    waits_thread_ends();
}

/* Asking for CPU time makes a preemption likely, so the stalls are counted after all of that. */
void sampling_image_ends(bool exiting)
{
    if (this_thread.writer) {
        mappings_image_ends();
        ticks_settle();
    }
    usage_image_ends(exiting);
    if (this_thread.writer)
        ticks_image_ends();
    /* The next image counts stalls from here. */
    if (!exiting)
        rprof_store(&segment.process->usage.time_ns, clock_now());
}

void sampling_before_exec(bool replaces_this_image)
{
    if (replaces_this_image && agent_active())
        timeline_before_exec();
    tick_signal_before_exec(replaces_this_image);
}

bool sampling_is_tick(const siginfo_t *info)
{
    return sampler_source(info) != TICK_NONE;
}

bool sampling_take_tick(const siginfo_t *info, ucontext_t *context)
{
    if (!agent_active() || !this_ticker.signal)
        return false;
    ticks_take(sampler_source(info), context);
    return true;
}
