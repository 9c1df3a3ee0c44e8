/* Every spelling of exec and posix_spawn: inside libc, they do not call one another by name. */
#include "lifecycle/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

#include "lifecycle/wait.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "platform/text.h"
#include "thread/descriptor_loan.h"
#include "thread/thread.h"

#if !__GLIBC_PREREQ(2, 34)
int execveat(int directory_fd, const char *path, char *const arguments[], char *const environment[],
             int flags);
#endif

#if !__GLIBC_PREREQ(2, 39)
int pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[]);
__typeof__(pidfd_spawn) pidfd_spawnp;
pid_t pidfd_getpid(int pidfd);
#else
#include <sys/pidfd.h>
#endif

struct at_details {
    int directory_fd;
    const char *path;
    int flags;
};

struct spawn_details {
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    int *pidfd; /* for pidfd_spawn; may be NULL */
};

static __typeof__(&execve) next_execve(void)
{
    return NEXT(execve);
}

void exec_prepare(void)
{
    next_execve();
}

static int call_exec(const struct launch *launch, char *const environment[])
{
    (launch->search ? NEXT(execvpe) : next_execve())(launch->path, launch->arguments, environment);
    return errno;
}

static int exec(const char *path, bool search, char *const arguments[], char *const environment[])
{
    errno = launch_program(
        &(struct launch){call_exec, NULL, AT_FDCWD, path, search, arguments, environment});
    return -1;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec(path, false, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return exec(path, false, arguments, environ);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return exec(name, true, arguments, environment);
}

EXPORT int execvp(const char *name, char *const arguments[])
{
    return exec(name, true, arguments, environ);
}

enum list_form {
    LIST,
    LIST_AND_SEARCH,
    LIST_THEN_ENVIRONMENT,
};

static int exec_list(enum list_form form, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counting;

    va_copy(counting, rest);
    while (va_arg(counting, char *))
        count++;
    va_end(counting);

    char *arguments[count + 1];

    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, form == LIST_AND_SEARCH, arguments,
                form == LIST_THEN_ENVIRONMENT ? va_arg(rest, char **) : environ);
}

EXPORT int execl(const char *path, const char *first, ...)
{
    va_list rest;

    va_start(rest, first);
    exec_list(LIST, path, first, rest);
    va_end(rest);
    return -1;
}

EXPORT int execlp(const char *name, const char *first, ...)
{
    va_list rest;

    va_start(rest, first);
    exec_list(LIST_AND_SEARCH, name, first, rest);
    va_end(rest);
    return -1;
}

EXPORT int execle(const char *path, const char *first, ...)
{
    va_list rest;

    va_start(rest, first);
    exec_list(LIST_THEN_ENVIRONMENT, path, first, rest);
    va_end(rest);
    return -1;
}

/* A descriptor may be open only as a path; this name lets the program behind it be read. */
static const char *name_descriptor(char *buffer, size_t capacity, int fd)
{
    struct text name = text_in(buffer, capacity);

    text_add(&name, "/proc/self/fd/");
    text_add_number(&name, fd);
    return name.bytes;
}

static int call_execveat(const struct launch *launch, char *const environment[])
{
    const struct at_details *at = launch->details;

    return (int)-kernel(SYS_execveat, at->directory_fd, at->path, launch->arguments, environment,
                        at->flags);
}

int exec_at(int directory_fd, const char *path, char *const arguments[], char *const environment[],
            int flags)
{
    struct at_details at = {directory_fd, path, flags};
    char name[32];

    if ((flags & AT_EMPTY_PATH) && path && !*path)
        path = name_descriptor(name, sizeof(name), directory_fd);
    errno = launch_program(
        &(struct launch){call_execveat, &at, directory_fd, path, false, arguments, environment});
    return -1;
}

EXPORT int execveat(int directory_fd, const char *path, char *const arguments[],
                    char *const environment[], int flags)
{
    return exec_at(directory_fd, path, arguments, environment, flags);
}

static int call_fexecve(const struct launch *launch, char *const environment[])
{
    NEXT(fexecve)(*(const int *)launch->details, launch->arguments, environment);
    return errno;
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    char buffer[32];
    const char *name = name_descriptor(buffer, sizeof(buffer), fd);

    errno = launch_program(
        &(struct launch){call_fexecve, &fd, AT_FDCWD, name, false, arguments, environment});
    return -1;
}

static int call_spawn(const struct launch *launch, char *const environment[])
{
    const struct spawn_details *spawn = launch->details;

    return (launch->search ? NEXT(posix_spawnp)
                           : NEXT(posix_spawn))(launch->child, launch->path, spawn->actions,
                                                spawn->attributes, launch->arguments, environment);
}

ALWAYS_INLINE int launch_child(const struct launch *launch)
{
    struct io_call wait;

    child_start_wait_begin(&wait, CALLER);

    int error = launch_program(launch);

    wait_end(&wait);
    return error;
}

ALWAYS_INLINE int spawn(pid_t *child, const char *path, bool search, struct spawn_details details,
                        char *const arguments[], char *const environment[])
{
    pid_t unwanted;

    return launch_child(&(struct launch){call_spawn, &details, AT_FDCWD, path, search, arguments,
                                         environment, child ? child : &unwanted});
}

EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const environment[])
{
    return spawn(child, path, false, (struct spawn_details){actions, attributes}, arguments,
                 environment);
}

EXPORT int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const arguments[],
                        char *const environment[])
{
    return spawn(child, name, true, (struct spawn_details){actions, attributes}, arguments,
                 environment);
}

static int call_pidfd_spawn(const struct launch *launch, char *const environment[])
{
    const struct spawn_details *spawn = launch->details;
    int error = (launch->search ? NEXT(pidfd_spawnp) : NEXT(pidfd_spawn))(
        spawn->pidfd, launch->path, spawn->actions, spawn->attributes, launch->arguments,
        environment);
    int saved_errno = errno;

    *launch->child =
        !error && spawn->pidfd && agent_active() ? NEXT(pidfd_getpid)(*spawn->pidfd) : -1;
    errno = saved_errno;
    return error;
}

ALWAYS_INLINE int spawn_with_pidfd(const char *path, bool search, struct spawn_details details,
                                   char *const arguments[], char *const environment[])
{
    pid_t child;

    if (!NEXT(pidfd_spawn))
        return ENOSYS;
    descriptors_will_change();
    return launch_child(&(struct launch){call_pidfd_spawn, &details, AT_FDCWD, path, search,
                                         arguments, environment, &child});
}

EXPORT int pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const environment[])
{
    return spawn_with_pidfd(path, false, (struct spawn_details){actions, attributes, pidfd},
                            arguments, environment);
}

EXPORT int pidfd_spawnp(int *pidfd, const char *name, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const arguments[],
                        char *const environment[])
{
    return spawn_with_pidfd(name, true, (struct spawn_details){actions, attributes, pidfd},
                            arguments, environment);
}
