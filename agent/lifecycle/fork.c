/*
 * A fork that bypasses these wrappers is still noticed, at the child's first wrapped call. They are
 * here so that a child which only computes is sampled, and so that the parent knows of it.
 */
#include "lifecycle/fork.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <pty.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lifecycle/attach.h"
#include "lifecycle/children.h"
#include "lifecycle/exec.h"
#include "lifecycle/exit.h"
#include "lifecycle/settings.h"
#include "lifecycle/wait.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "platform/record_locks.h"
#include "publish/gaps.h"

#if !__GLIBC_PREREQ(2, 34)
pid_t _Fork(void);
#endif

struct clone_start {
    int (*routine)(void *);
    void *argument;
};

/* What a parent cannot keep on its stack while the child of a vfork has that. */
static __thread struct {
    bool is_taken;
    uintptr_t frame_record[2];
    struct saved_wait wait;
} suspended;

pid_t fork_returned(pid_t child)
{
    if (child == 0) {
        record_locks_possible = false;
        attach_in_child();
        return 0;
    }
    attach_in_parent();
    if (child > 0)
        children_started(child, NULL,
                         settings.children ? RPROF_NO_OBSTACLE : RPROF_CHILDREN_EXCLUDED);
    return child;
}

EXPORT pid_t fork(void)
{
    exec_prepare();
    attach_before_fork();
    return fork_returned(NEXT(fork)());
}

EXPORT pid_t _Fork(void)
{
    attach_before_fork();
    return fork_returned(NEXT(_Fork)());
}

EXPORT int forkpty(int *master, char *name, const struct termios *modes, const struct winsize *size)
{
    attach_before_fork();
    return fork_returned(NEXT(forkpty)(master, name, modes, size));
}

static void lend_until_exec(void)
{
    children_make_room_for_note();
    attach_lend_thread(LENT_UNTIL_EXEC);
}

struct vfork_plan vfork_begins(uintptr_t caller)
{
    struct vfork_plan plan = {NEXT(vfork)};
    struct io_call wait;

    if (agent_active() && !__atomic_exchange_n(&suspended.is_taken, true, __ATOMIC_ACQUIRE)) {
        plan.frame_record = suspended.frame_record;
        child_start_wait_begin(&wait, caller);
        wait_save(&suspended.wait, &wait);
    }
    lend_until_exec();
    return plan;
}

pid_t vfork_returned(pid_t child)
{
    wait_end_saved(&suspended.wait);
    rprof_release(&suspended.is_taken, false);
    return child;
}

static int run_cloned_process(void *argument)
{
    const struct clone_start *start = argument;

    attach_in_child();

    int status = start->routine(start->argument);

    process_exits(status);
    return status;
}

static void share_memory(int flags)
{
    static struct gap shared = {
        .id = "shared-memory-clone",
        .message = "A task made by clone(CLONE_VM) shares its creator's thread-local storage, and "
                   "its calls are not counted until it runs a program. Threads made by "
                   "pthread_create are measured.",
    };

    if (flags & CLONE_VFORK) {
        lend_until_exec();
    } else {
        if (agent_active())
            gap_add(&shared, 1);
        attach_lend_thread(LENT_FOR_GOOD);
    }
}

EXPORT int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...)
{
    struct clone_start start = {routine, argument};
    struct io_call wait = {0};
    va_list rest;

    va_start(rest, argument);

    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *tls = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);

    va_end(rest);
    if (routine && !(flags & (CLONE_VM | CLONE_SETTLS))) {
        attach_before_fork();
        return fork_returned(
            NEXT(clone)(run_cloned_process, stack, flags, &start, parent_tid, tls, child_tid));
    }
    if (flags & CLONE_VFORK)
        child_start_wait_begin(&wait, CALLER);
    if (!(flags & CLONE_SETTLS))
        share_memory(flags);

    pid_t child = NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);

    wait_end(&wait);
    return child;
}

static int silence_standard_descriptors(void)
{
    int null = open(_PATH_DEVNULL, O_RDWR);
    struct stat status = {0};

    if (null < 0)
        return -1;
    kernel(SYS_fstat, null, &status);
    if (!S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 3)) {
        close(null);
        errno = ENODEV;
        return -1;
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
    return 0;
}

/* libc's own would fork, exit, change directory and replace descriptors, all out of sight. */
EXPORT int daemon(int keep_directory, int keep_descriptors)
{
    pid_t child = fork();

    if (child > 0)
        _exit(0);
    if (child < 0 || NEXT(setsid)() < 0)
        return -1;
    if (!keep_directory)
        (void)!chdir("/");
    return keep_descriptors ? 0 : silence_standard_descriptors();
}
