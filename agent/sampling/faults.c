#include "sampling/faults.h"

#include <errno.h>

#include "platform/signals.h"
#include "sampling/sampler.h"

/* The signals thin out as the faults add up. Prime periods keep out of step with loops. */
static const struct stage {
    uint32_t from_faults;
    uint32_t period;
} stages[] = {{16, 1}, {128, 7}, {4096, 31}};

static __thread struct faults {
    uint64_t count;
    uint64_t head; /* of the event's ring, as last seen */
    bool refused;
} faults;

void faults_thread_starts(void)
{
    faults = (struct faults){0};
}

bool faults_are_signalled(void)
{
    return this_ticker.faults.mapping;
}

static void signal_every(uint32_t period)
{
    if (faults.refused || (faults_are_signalled() && this_ticker.faults.period >= period))
        return;

    uint64_t mask = signals_block_all();
    long error = sampler_signal_faults(period);

    if (!error)
        faults.head = 0;
    faults.refused = error && error != -EBUSY;
    signals_set_mask(mask);
}

void faults_expected(void)
{
    signal_every(stages[0].period);
}

void faults_counted(uint64_t count)
{
    uint32_t period = 0;

    faults.count += count;
    for (size_t i = 0; i < countof(stages) && faults.count >= stages[i].from_faults; i++)
        period = stages[i].period;
    if (count && period)
        signal_every(period);
}

uintptr_t faults_take_address(void)
{
    return faults_are_signalled() ? perf_new_address(&this_ticker.faults, &faults.head) : 0;
}
