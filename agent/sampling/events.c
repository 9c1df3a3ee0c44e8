/* Starting and stopping the sampler's parts, as processes and threads come and go. */
#include "lifecycle/events.h"

#include "platform/clock.h"
#include "sampling/actions.h"
#include "sampling/altstack.h"
#include "sampling/hidden.h"
#include "sampling/places.h"
#include "sampling/stacks.h"
#include "sampling/ticks.h"
#include "sampling/timeline.h"
#include "sampling/waits.h"

/* Until the first thread of an image that is not the process's first has started. */
static bool after_exec;

void sampling_process_starts(bool forked)
{
    after_exec = !forked && segment_find(RPROF_DEVICES);
    stacks_process_starts();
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
    ticks_thread_starts(__atomic_exchange_n(&after_exec, false, __ATOMIC_RELAXED));
    places_thread_starts();
    if (!sampler_is_on())
        return;
    altstack_thread_starts();
    hidden_thread_starts();
}

void sampling_thread_ends(void)
{
    if (!this_thread.writer)
        return;
    if (sampler_is_on()) {
        hidden_thread_ends();
        altstack_thread_ends();
    }
    ticks_settle(true);
}

void sampling_image_ends(void)
{
    if (this_thread.writer)
        ticks_settle(!this_thread.writer->slot->name[0]);
}
