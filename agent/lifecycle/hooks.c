#include "thread/hooks.h"

#include "async/watch.h"
#include "lifecycle/attach.h"
#include "lifecycle/syscalls.h"
#include "python/python.h"
#include "sampling/events.h"
#include "sampling/sampler.h"

const struct hooks hooks = {
    .attach = agent_attach,
    .interpreter = &python_ops,
    .start_ticks = sampler_start,
    .stop_ticks = sampler_stop,
    .is_tick = sampling_is_tick,
    .take_tick = sampling_take_tick,
    .timer_ticked = async_tick,
    .process_syscall = lifecycle_syscall,
};
