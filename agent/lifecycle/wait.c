/* Waiting for children. Only its parent learns which signal killed a process. */
#include "lifecycle/wait.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "lifecycle/children.h"
#include "platform/next.h"
#include "sampling/waits.h"

static rprof_ref child_object(pid_t child)
{
    struct object object = {RPROF_OBJECT_NUMBERED, "process", (uint64_t)child};

    return child > 0 ? wait_object(object) : 0;
}

void child_wait_begin(struct io_call *call, pid_t child, int options, uintptr_t caller)
{
    call->generation = 0;
    if (!(options & WNOHANG))
        wait_begin(call, RPROF_TIME_CHILD, child_object(child), caller);
}

void child_start_wait_begin(struct io_call *call, uintptr_t caller)
{
    wait_begin(call, RPROF_TIME_CHILD,
               wait_object((struct object){RPROF_OBJECT_NAMED, RPROF_CHILD_START_OBJECT}), caller);
}

/* A young process does not sample the wait, so it has no use for the object. */
static void child_wait_end(struct io_call *call, pid_t child)
{
    if (call->generation && !call->file && agent_active() && !waits_process_is_young())
        wait_was_for(call, RPROF_TIME_CHILD, child_object(child));
    wait_end(call);
}

static pid_t reaped(struct io_call *call, pid_t child, const int *status)
{
    child_wait_end(call, child);
    if (child > 0)
        children_reaped(child, *status);
    return child;
}

ALWAYS_INLINE pid_t measured_wait4(pid_t which, int *status, int options, struct rusage *usage)
{
    struct io_call call;
    int unwanted;

    status = status ? status : &unwanted;
    child_wait_begin(&call, which, options, CALLER);
    return reaped(&call, NEXT(wait4)(which, status, options, usage), status);
}

ALWAYS_INLINE pid_t measured_waitpid(pid_t which, int *status, int options)
{
    struct io_call call;
    int unwanted;

    status = status ? status : &unwanted;
    child_wait_begin(&call, which, options, CALLER);
    return reaped(&call, NEXT(waitpid)(which, status, options), status);
}

EXPORT pid_t wait4(pid_t which, int *status, int options, struct rusage *usage)
{
    return measured_wait4(which, status, options, usage);
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
    return measured_wait4(-1, status, options, usage);
}

EXPORT pid_t waitpid(pid_t which, int *status, int options)
{
    return measured_waitpid(which, status, options);
}

EXPORT pid_t wait(int *status)
{
    return measured_waitpid(-1, status, 0);
}

EXPORT int waitid(idtype_t kind, id_t which, siginfo_t *child, int options)
{
    struct io_call call;
    siginfo_t unwanted;

    child = child ? child : &unwanted;
    child_wait_begin(&call, kind == P_PID ? (pid_t)which : -1, options, CALLER);

    int result = NEXT(waitid)(kind, which, child, options);

    child_wait_end(&call, result < 0 ? -1 : child->si_pid);
    if (result < 0 || !child->si_pid || (options & WNOWAIT))
        return result;
    if (child->si_code == CLD_EXITED)
        children_reaped(child->si_pid, W_EXITCODE(child->si_status, 0));
    else if (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED)
        children_reaped(child->si_pid,
                        child->si_status | (child->si_code == CLD_DUMPED ? WCOREFLAG : 0));
    return result;
}
