/* system and popen, which take their environment from `environ` and spawn out of our sight. */
#include <errno.h>
#include <paths.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "lifecycle/attach.h"
#include "lifecycle/children.h"
#include "lifecycle/environment.h"
#include "lifecycle/inspection.h"
#include "lifecycle/ownership.h"
#include "lifecycle/settings.h"
#include "lifecycle/wait.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "publish/scratch.h"
#include "rprof/program.h"
#include "sampling/events.h"
#include "signals/tick_signal.h"

static const int keyboard_signals[] = {SIGINT, SIGQUIT};

/* The pid of the process in which a thread has the lock, so that a fork frees it. */
static uint32_t lock_holder;
static unsigned commands_running;
static struct sigaction keyboard_actions[countof(keyboard_signals)];

static void lock(void)
{
    uint32_t pid = kernel(SYS_getpid);

    while (__atomic_exchange_n(&lock_holder, pid, __ATOMIC_ACQUIRE) == pid)
        kernel_sleep(50000);
}

static void unlock(void)
{
    rprof_release(&lock_holder, 0);
}

/* Fills `for_child` with the signals that the program itself was not ignoring. */
static void ignore_keyboard(sigset_t *for_child)
{
    lock();
    for (size_t i = 0; i < countof(keyboard_signals); i++) {
        if (!commands_running)
            sigaction(keyboard_signals[i], &(struct sigaction){.sa_handler = SIG_IGN},
                      &keyboard_actions[i]);
        if (keyboard_actions[i].sa_handler != SIG_IGN)
            NEXT(sigaddset)(for_child, keyboard_signals[i]);
    }
    commands_running++;
    unlock();
}

static void heed_keyboard(void)
{
    lock();
    if (--commands_running == 0) {
        for (size_t i = 0; i < countof(keyboard_signals); i++)
            sigaction(keyboard_signals[i], &keyboard_actions[i], NULL);
    }
    unlock();
}

static void cancel_command(void *child)
{
    kernel(SYS_kill, *(pid_t *)child, SIGKILL);
    while (kernel(SYS_wait4, *(pid_t *)child, NULL, 0, NULL) == -EINTR)
        continue;
    heed_keyboard();
}

static int wait_for_command(pid_t child, uintptr_t caller)
{
    struct io_call call;
    int status = -1;

    child_wait_begin(&call, child, 0, caller);
    pthread_cleanup_push(cancel_command, &child);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    pthread_cleanup_pop(false);
    wait_end(&call);
    return status;
}

static int spawn_shell(pid_t *child, const char *command, const sigset_t *defaults,
                       const sigset_t *mask)
{
    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    posix_spawnattr_t attributes;

    NEXT(posix_spawnattr_init)(&attributes);
    NEXT(posix_spawnattr_setsigdefault)(&attributes, defaults);
    NEXT(posix_spawnattr_setsigmask)(&attributes, mask);
    NEXT(posix_spawnattr_setflags)(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    return posix_spawn(child, _PATH_BSHELL, NULL, &attributes, arguments, environ);
}

/* As POSIX describes it. */
static int run_command(const char *command, uintptr_t caller)
{
    sigset_t defaults = {0}, child_signal = {0}, mask = {0};
    struct io_call start;
    pid_t child;

    ignore_keyboard(&defaults);
    NEXT(sigaddset)(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &mask);
    child_start_wait_begin(&start, caller);

    int error = spawn_shell(&child, command, &defaults, &mask);

    wait_end(&start);

    int status = error ? W_EXITCODE(127, 0) : wait_for_command(child, caller);

    heed_keyboard();
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (error)
        errno = error;
    return status;
}

EXPORT int system(const char *command)
{
    if (!agent_enabled() && !attach_has_stood_down())
        return NEXT(system)(command);
    return command ? run_command(command, CALLER) : run_command("exit 0", CALLER) == 0;
}

/* Never freed: another thread's getenv may still be walking it. The lock is held. */
static void *room_for_environment(size_t bytes)
{
    static void *room;
    static size_t room_bytes;

    if (bytes > room_bytes || !room) {
        room_bytes = 2 * bytes;
        room = scratch_take(room_bytes);
    }
    return room;
}

/*
 * Only libc can make the stream that pclose expects, so `environ` is swapped for the moment. No
 * thread may change it meanwhile in any case, since popen reads it.
 */
static FILE *open_with_other_environment(const char *command, const char *mode, bool with_agent)
{
    lock();

    char **original = environ;
    size_t bytes = environment_bytes(original);
    void *room = room_for_environment(bytes);
    struct handoff handoff = ownership_handoff(agent_active() ? HANDOFF_CHILD : HANDOFF_NONE);

    if (room)
        environ = with_agent ? environment_with_agent(room, bytes, original, handoff)
                             : environment_without_agent(room, bytes, original);

    FILE *stream = NEXT(popen)(command, mode);

    if (environ == room)
        environ = original;
    unlock();
    return stream;
}

static enum rprof_obstacle obstacle_for_shell(void)
{
    if (!settings.children || attach_has_stood_down())
        return RPROF_CHILDREN_EXCLUDED;
    return inspect_program(AT_FDCWD, _PATH_BSHELL).obstacle;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    if ((!agent_enabled() && !attach_has_stood_down()) || !settings.agent_path)
        return NEXT(popen)(command, mode);

    enum rprof_obstacle obstacle = obstacle_for_shell();
    bool as_it_is =
        obstacle ? !rprof_obstacle_refuses_preload(obstacle) : environment_is_intact(environ);
    struct io_call start;

    child_start_wait_begin(&start, CALLER);
    sampling_before_exec(false);

    FILE *stream = as_it_is ? NEXT(popen)(command, mode)
                            : open_with_other_environment(command, mode, !obstacle);
    int error = errno;

    tick_signal_after_exec();
    wait_end(&start);
    errno = error;
    return stream;
}

/* How glibc's stream of a command begins. Any other stream has a lock there, which reads as 0. */
struct command_stream {
    char stream[sizeof(FILE)];
    const void *methods;
    pid_t child;
};

/* libc waits for the child out of our sight. */
EXPORT int pclose(FILE *stream)
{
    pid_t child = ((const struct command_stream *)stream)->child;
    struct io_call call;

    child_wait_begin(&call, child, child > 0 ? 0 : WNOHANG, CALLER);

    int status = NEXT(pclose)(stream);

    wait_end(&call);
    if (child > 0 && status != -1)
        children_reaped(child, status);
    return status;
}

/* The words may expand or set any variable, so the agent's cannot be put back for their shell. */
EXPORT int wordexp(const char *words, wordexp_t *result, int flags)
{
    static struct gap unfollowed = {
        .id = "wordexp-child",
        .message = "wordexp may have run commands after the program had removed the agent from its "
                   "environment, and those are not counted. Keep LD_PRELOAD and AIS_STATS_* set.",
    };

    if (!(flags & WRDE_NOCMD) && (strstr(words, "$(") || strchr(words, '`')) && agent_active() &&
        settings.children && settings.agent_path && !environment_is_intact(environ))
        gap_add(&unfollowed, 1);
    return NEXT(wordexp)(words, result, flags);
}
