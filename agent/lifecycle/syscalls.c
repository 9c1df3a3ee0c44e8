#include "lifecycle/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "lifecycle/attach.h"
#include "lifecycle/exec.h"
#include "lifecycle/exit.h"
#include "lifecycle/fork.h"
#include "lifecycle/sandbox.h"
#include "platform/kernel.h"
#include "platform/memory.h"

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

/* The start of the kernel's struct clone_args. */
struct clone_request {
    uint64_t flags;
    uint64_t unused[4];
    uint64_t stack;
};

/* Whether the child returns from the call, as from fork, with a copy of the memory. */
static bool clones_like_fork(uint64_t flags, uint64_t stack)
{
    return !(flags & (CLONE_VM | CLONE_SETTLS)) && !stack;
}

static bool asks_for_fork(const struct clone_request *request)
{
    return is_readable(request) && is_readable(&request->stack) &&
           clones_like_fork(request->flags, request->stack);
}

static long fork_by_number(long number, const long arguments[6])
{
    attach_before_fork();

    long child =
        kernel(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);

    if (child >= 0)
        return fork_returned((pid_t)child);
    errno = (int)-child;
    return fork_returned(-1);
}

bool lifecycle_syscall(long number, const long arguments[6], long *result)
{
    switch (number) {
    case SYS_execve:
        *result = execve((char *)arguments[0], (char **)arguments[1], (char **)arguments[2]);
        return true;
    case SYS_execveat:
        *result = exec_at((int)arguments[0], (char *)arguments[1], (char **)arguments[2],
                          (char **)arguments[3], (int)arguments[4]);
        return true;
    case SYS_clone:
    case SYS_clone3:
        if (number == SYS_clone ? !clones_like_fork(arguments[0], arguments[1])
                                : !asks_for_fork((void *)arguments[0]))
            return false;
#ifdef SYS_fork
        /* fall through */
    case SYS_fork:
#endif
        *result = fork_by_number(number, arguments);
        return true;
    case SYS_setns:
        *result = setns((int)arguments[0], (int)arguments[1]);
        return true;
    case SYS_exit_group:
        process_exits((int)arguments[0]);
        return false;
    default:
        sandbox_before_syscall(number, arguments);
        return false;
    }
}
