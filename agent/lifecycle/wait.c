/* Only its parent learns which signal killed a process. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "lifecycle/children.h"
#include "platform/next.h"

static pid_t reaped(pid_t child, const int *status)
{
    if (child > 0)
        children_reaped(child, *status);
    return child;
}

EXPORT pid_t wait4(pid_t which, int *status, int options, struct rusage *usage)
{
    int unwanted;

    status = status ? status : &unwanted;
    return reaped(NEXT(wait4)(which, status, options, usage), status);
}

EXPORT pid_t waitpid(pid_t which, int *status, int options)
{
    int unwanted;

    status = status ? status : &unwanted;
    return reaped(NEXT(waitpid)(which, status, options), status);
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
    return wait4(-1, status, options, usage);
}

EXPORT pid_t wait(int *status)
{
    return waitpid(-1, status, 0);
}

EXPORT int waitid(idtype_t kind, id_t which, siginfo_t *child, int options)
{
    siginfo_t unwanted;

    child = child ? child : &unwanted;

    int result = NEXT(waitid)(kind, which, child, options);

    if (result < 0 || !child->si_pid || (options & WNOWAIT))
        return result;
    if (child->si_code == CLD_EXITED)
        children_reaped(child->si_pid, W_EXITCODE(child->si_status, 0));
    else if (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED)
        children_reaped(child->si_pid,
                        child->si_status | (child->si_code == CLD_DUMPED ? WCOREFLAG : 0));
    return result;
}
