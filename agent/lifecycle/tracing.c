#include "lifecycle/tracing.h"

#include <stdarg.h>
#include <sys/ptrace.h>

#include "lifecycle/attach.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "sampling/sampler.h"
#include "signals/tick_signal.h"

/* A vfork child shares its parent's memory, so it can only leave its pid. */
static long traced_borrower;

bool tracing_is_on(void)
{
    return sampler_is_traced() || (traced_borrower && traced_borrower == kernel(SYS_getpid));
}

static long trace_me(void)
{
    __auto_type next = NEXT(ptrace);
    bool sampled = agent_active() && sampler_is_on();

    if (sampled)
        tick_signal_thread_ends();

    long result = next(PTRACE_TRACEME, 0, NULL, NULL);

    if (result == 0 && sampled)
        sampler_becomes_traced();
    else if (result == 0 && attach_is_borrower())
        traced_borrower = kernel(SYS_getpid);
    else if (sampled && !sampler_is_traced())
        tick_signal_thread_starts();
    return result;
}

EXPORT long ptrace(enum __ptrace_request request, ...)
{
    va_list rest;

    va_start(rest, request);

    pid_t pid = va_arg(rest, pid_t);
    void *address = va_arg(rest, void *);
    void *data = va_arg(rest, void *);

    va_end(rest);
    return request == PTRACE_TRACEME ? trace_me() : NEXT(ptrace)(request, pid, address, data);
}
