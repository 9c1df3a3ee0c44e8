/* Weak stand-ins that keep the agent linking until every part is written. */
#include "lifecycle/events.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
__attribute__((weak)) size_t io_paths_for_exec(char *buffer, size_t capacity)
{
    return 0;
}
__attribute__((weak)) void sampling_before_thread(void)
{
}
__attribute__((weak)) void sampling_after_thread(void)
{
}
