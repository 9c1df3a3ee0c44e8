/* Weak stand-ins that keep the agent linking until the unwinder is written. */
#include "python/python.h"
#include "unwind/origins.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK bool python_absent = true;
WEAK bool python_top_frame(struct writer *writer, struct frame *frame)
{
    return false;
}
WEAK rprof_ref origin_marker(struct writer *writer, const char *name)
{
    return 0;
}
WEAK const struct stack *unwind_context(struct writer *writer, const ucontext_t *context)
{
    return 0;
}
WEAK const struct stack *unwind_here(struct writer *writer)
{
    return 0;
}
