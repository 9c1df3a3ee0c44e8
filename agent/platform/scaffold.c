/* Weak stand-ins that keep the agent linking until every part is written. */
#include "lifecycle/events.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK void io_process_starts(bool forked)
{
}
WEAK void async_process_starts(bool forked)
{
}
WEAK void sampling_process_starts(bool forked)
{
}
WEAK void unwind_process_starts(bool forked)
{
}
WEAK void python_process_starts(bool forked)
{
}
WEAK void gpu_process_starts(bool forked)
{
}
WEAK void counters_process_starts(bool forked)
{
}
WEAK void sampling_thread_starts(void)
{
}
WEAK void sampling_thread_ends(void)
{
}
WEAK void async_image_ends(void)
{
}
WEAK void gpu_image_ends(void)
{
}
WEAK void sampling_image_ends(void)
{
}
WEAK void sampling_before_exec(bool replaces_this_image)
{
}
WEAK void sampling_after_exec(void)
{
}
