/* The moments at which the program learns that work has ended, or takes a signal back. */
#include "gpu/hsa/sampler.h"
#include "gpu/hsa/work.h"

static hsa_signal_value_t after_load(hsa_signal_value_t value)
{
    if (value <= 0)
        work_collect_if_any();
    return value;
}

static hsa_signal_value_t load(hsa_signal_t signal)
{
    return after_load(hsa.signal_load(signal));
}

static hsa_signal_value_t load_acquire(hsa_signal_t signal)
{
    return after_load(hsa.signal_load_acquire(signal));
}

static hsa_signal_value_t after_wait(hsa_signal_value_t value)
{
    work_collect_if_any();
    gpu_samplers_poll();
    return value;
}

static hsa_signal_value_t wait(hsa_signal_t signal, hsa_signal_condition_t condition,
                               hsa_signal_value_t value, uint64_t timeout, hsa_wait_state_t state)
{
    return after_wait(hsa.signal_wait(signal, condition, value, timeout, state));
}

static hsa_signal_value_t wait_acquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                       hsa_signal_value_t value, uint64_t timeout,
                                       hsa_wait_state_t state)
{
    return after_wait(hsa.signal_wait_acquire(signal, condition, value, timeout, state));
}

static void store(hsa_signal_t signal, hsa_signal_value_t value)
{
    work_return_signal(signal);
    hsa.signal_store(signal, value);
}

static void store_release(hsa_signal_t signal, hsa_signal_value_t value)
{
    work_return_signal(signal);
    hsa.signal_store_release(signal, value);
}

static void silent_store(hsa_signal_t signal, hsa_signal_value_t value)
{
    work_return_signal(signal);
    hsa.signal_silent_store(signal, value);
}

static void silent_store_release(hsa_signal_t signal, hsa_signal_value_t value)
{
    work_return_signal(signal);
    hsa.signal_silent_store_release(signal, value);
}

static hsa_status_t destroy(hsa_signal_t signal)
{
    work_collect_if_any();
    work_return_signal(signal);
    return hsa.signal_destroy(signal);
}

void signals_hook(struct hsa_calls *calls)
{
    calls->signal_load = load;
    calls->signal_load_acquire = load_acquire;
    calls->signal_wait = wait;
    calls->signal_wait_acquire = wait_acquire;
    calls->signal_store = store;
    calls->signal_store_release = store_release;
    calls->signal_silent_store = silent_store;
    calls->signal_silent_store_release = silent_store_release;
    calls->signal_destroy = destroy;
}
