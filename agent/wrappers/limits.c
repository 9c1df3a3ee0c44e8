/* A program that lowers its limit on queued signals gets back what the sampler's timers hold. */
#include <sys/resource.h>

#include "platform/next.h"
#include "sampling/sampler.h"
#include "thread/thread.h"

static int limit_set(__rlimit_resource_t resource, const void *limit, int result)
{
    if (resource == RLIMIT_SIGPENDING && limit && result == 0 && agent_active())
        sampler_fit_timers();
    return result;
}

EXPORT int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    return limit_set(resource, limit, NEXT(setrlimit)(resource, limit));
}

EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    return limit_set(resource, limit, NEXT(setrlimit64)(resource, limit));
}

EXPORT int prlimit(pid_t pid, __rlimit_resource_t resource, const struct rlimit *limit,
                   struct rlimit *previous)
{
    return limit_set(resource, limit, NEXT(prlimit)(pid, resource, limit, previous));
}

EXPORT int prlimit64(pid_t pid, __rlimit_resource_t resource, const struct rlimit64 *limit,
                     struct rlimit64 *previous)
{
    return limit_set(resource, limit, NEXT(prlimit64)(pid, resource, limit, previous));
}
