/* Weak stand-ins that keep the agent linking until every part is written. */
#include "lifecycle/events.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK void gpu_process_starts(bool forked)
{
}
WEAK void gpu_image_ends(void)
{
}
