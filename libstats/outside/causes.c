/* From a blocked thread's system call to its cause and object. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "outside/descriptors.h"
#include "outside/python.h"
#include "outside/subject.h"
#include "proc/proc.h"
#include "profile/samples.h"
#include "rprof/names.h"
#include "rprof/waits.h"
#include "symbols/access.h"

enum sort {
    PLAIN,
    DESCRIPTOR, /* in the first argument */
    PATH,       /* in the first argument */
    PATH_AT,    /* in the second */
    POLL,
    SELECT,
    EPOLL,
    SIGNAL,
    FUTEX,
    FILE_LOCK,
    CHILD,
    CHILD_START,
};

// clang-format off
#define ON_FD(name, op) {SYS_##name, DESCRIPTOR, AIS_TIME_UNKNOWN, AIS_OP_##op}
#define ON_FILE(name, sort, op) {SYS_##name, sort, AIS_TIME_IO, AIS_OP_##op}
#define WAIT(name, sort, cause) {SYS_##name, sort, AIS_TIME_##cause}

static const struct system_call {
    long number;
    enum sort sort;
    enum ais_time_cause cause;
    enum ais_op op;
} system_calls[] = {
    ON_FD(read, READ), ON_FD(readv, READ), ON_FD(pread64, READ), ON_FD(preadv, READ),
    ON_FD(preadv2, READ), ON_FD(recvfrom, READ), ON_FD(recvmsg, READ), ON_FD(recvmmsg, READ),
    ON_FD(splice, READ), ON_FD(copy_file_range, READ),
    ON_FD(write, WRITE), ON_FD(writev, WRITE), ON_FD(pwrite64, WRITE), ON_FD(pwritev, WRITE),
    ON_FD(pwritev2, WRITE), ON_FD(sendto, WRITE), ON_FD(sendmsg, WRITE), ON_FD(sendmmsg, WRITE),
    ON_FD(sendfile, WRITE),
    ON_FD(fsync, SYNC), ON_FD(fdatasync, SYNC), ON_FD(sync_file_range, SYNC), ON_FD(syncfs, SYNC),
    ON_FD(getdents64, LIST), ON_FD(fstat, STAT), ON_FD(fallocate, NONE), ON_FD(ftruncate, NONE),
    ON_FD(ioctl, NONE), ON_FD(accept, NONE), ON_FD(accept4, NONE), ON_FD(connect, NONE),

    ON_FILE(openat, PATH_AT, OPEN), ON_FILE(newfstatat, PATH_AT, STAT),
    ON_FILE(statx, PATH_AT, STAT), ON_FILE(faccessat, PATH_AT, STAT),
    ON_FILE(unlinkat, PATH_AT, UNLINK), ON_FILE(renameat, PATH_AT, RENAME),
    ON_FILE(renameat2, PATH_AT, RENAME), ON_FILE(mkdirat, PATH_AT, NONE),
    ON_FILE(statfs, PATH, NONE), ON_FILE(execve, PATH, NONE), ON_FILE(close, PLAIN, CLOSE),
    ON_FILE(sync, PLAIN, SYNC), ON_FILE(msync, PLAIN, SYNC),
    ON_FILE(io_getevents, PLAIN, WAIT), ON_FILE(io_pgetevents, PLAIN, WAIT),

    WAIT(futex, FUTEX, THREAD), WAIT(semop, PLAIN, THREAD), WAIT(semtimedop, PLAIN, THREAD),
    WAIT(msgrcv, PLAIN, THREAD), WAIT(msgsnd, PLAIN, THREAD),
    WAIT(mq_timedreceive, PLAIN, THREAD), WAIT(mq_timedsend, PLAIN, THREAD),
    WAIT(flock, FILE_LOCK, LOCK), WAIT(fcntl, FILE_LOCK, LOCK),
    WAIT(wait4, CHILD, CHILD), WAIT(waitid, CHILD, CHILD),
    WAIT(nanosleep, PLAIN, SLEEP), WAIT(clock_nanosleep, PLAIN, SLEEP),
    WAIT(ppoll, POLL, EVENT), WAIT(pselect6, SELECT, EVENT), WAIT(epoll_pwait, EPOLL, EVENT),
    WAIT(rt_sigsuspend, SIGNAL, EVENT), WAIT(rt_sigtimedwait, SIGNAL, EVENT),
#ifdef __x86_64__
    ON_FILE(open, PATH, OPEN), ON_FILE(stat, PATH, STAT), ON_FILE(lstat, PATH, STAT),
    ON_FILE(access, PATH, STAT), ON_FILE(unlink, PATH, UNLINK), ON_FILE(rename, PATH, RENAME),
    ON_FILE(mkdir, PATH, NONE),
    WAIT(poll, POLL, EVENT), WAIT(select, SELECT, EVENT), WAIT(epoll_wait, EPOLL, EVENT),
    WAIT(pause, SIGNAL, EVENT), WAIT(vfork, CHILD_START, CHILD),
#endif
};

/* Parts of the names of the kernel's functions, for where the call is hidden or says nothing. */
static const struct {
    const char *part;
    enum ais_time_cause cause;
} wait_channels[] = {
    {"futex", AIS_TIME_THREAD}, {"pipe", AIS_TIME_THREAD}, {"nanosleep", AIS_TIME_SLEEP},
    {"do_wait", AIS_TIME_CHILD}, {"poll", AIS_TIME_EVENT}, {"select", AIS_TIME_EVENT},
    {"sigsuspend", AIS_TIME_EVENT}, {"sigtimedwait", AIS_TIME_EVENT}, {"pause", AIS_TIME_EVENT},
    {"locks_", AIS_TIME_LOCK}, {"setlk", AIS_TIME_LOCK}, {"sk_wait", AIS_TIME_PEER},
    {"accept", AIS_TIME_PEER}, {"unix_stream", AIS_TIME_PEER}, {"folio_wait", AIS_TIME_IO},
    {"io_schedule", AIS_TIME_IO}, {"io_cqring", AIS_TIME_IO},
    {"jbd2", AIS_TIME_IO}, {"bio_wait", AIS_TIME_IO}, {"on_buffer", AIS_TIME_IO},
    {"xlog", AIS_TIME_IO}, {"dirty_pages", AIS_TIME_IO}, {"rpc_wait", AIS_TIME_IO},
    {"kernel_clone", AIS_TIME_CHILD},
};
// clang-format on

static enum ais_time_cause cause_by_wait_channel(int pid, int tid)
{
    char function[128];

    task_wchan(pid, tid, function, sizeof(function));
    for (size_t i = 0; i < sizeof(wait_channels) / sizeof(*wait_channels); i++) {
        if (strstr(function, wait_channels[i].part))
            return wait_channels[i].cause;
    }
    return AIS_TIME_UNKNOWN;
}

/* "anon_inode:[eventfd]" and "pipe:[81]" are "[eventfd]" and "[pipe]". */
static const char *file_name(struct ais_profile *profile, const char *link)
{
    const char *label = starts_with(link, "anon_inode:") ? strchr(link, ':') + 1 : link;

    if (*link == '/')
        return profile_format(profile, "%.*s", (int)access_path_length(link), link);
    label += *label == '[';
    return profile_format(profile, "[%.*s]", (int)strcspn(label, ":]"), label);
}

/* Sets the path, the kind and the cause. Returns the inode. */
static uint64_t sight_file(struct subject *subject, const char *link, struct sighting *sighting)
{
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof(path) - 1);
    struct statx status;

    /* The file's server may be what hangs. */
    if (length <= 0 ||
        statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0)
        return 0;
    path[length] = '\0';
    sighting->kind = descriptor_kind(path, status.stx_mode);
    sighting->cause = cause_of_call(&(struct ais_file){.kind = sighting->kind});
    sighting->object = sighting->path = file_name(subject->profile, path);
    return status.stx_ino;
}

void sight_descriptor(struct subject *subject, int tid, int fd, struct sighting *sighting)
{
    char link[48];

    snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid, fd);

    uint64_t inode = sight_file(subject, link, sighting);

    if (sighting->kind == AIS_KIND_SOCKET) {
        struct socket_peer peer = sockets_peer(&subject->sockets, tid, link, inode);

        sighting->object = profile_text(subject->profile, peer.name);
        sighting->outbound = peer.outbound;
    } else if (sighting->kind == AIS_KIND_PIPE && *sighting->path != '/') {
        sighting->object = profile_format(subject->profile, "pipe %" PRIu64, inode);
    }
}

/* `folder` is the descriptor that a relative path starts from. */
static void sight_path(struct subject *subject, int tid, int folder, uint64_t address,
                       struct sighting *sighting)
{
    char path[PATH_MAX], link[48], start[PATH_MAX] = "";

    path[subject_read(subject, address, path, sizeof(path) - 1)] = '\0';
    if (folder == AT_FDCWD)
        snprintf(link, sizeof(link), "/proc/%d/cwd", tid);
    else
        snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid, folder);
    if (*path != '/' && readlink(link, start, sizeof(start) - 1) <= 0)
        return;
    sighting->object = sighting->path =
        profile_format(subject->profile, "%s%s%s", start, *path && strlen(start) > 1 ? "/" : "",
                       path + (starts_with(path, "./") ? 2 : 0));
}

static void sight_file_lock(struct subject *subject, int tid, struct sighting *sighting)
{
    const struct task_call *call = &sighting->call;
    int fd = (int)call->arguments[0], command = (int)call->arguments[1];

    sight_descriptor(subject, tid, fd, sighting);
    if (call->number == SYS_fcntl && command != F_SETLKW && command != F_OFD_SETLKW)
        return;
    sighting->cause = AIS_TIME_LOCK;
    sighting->has_file_lock = file_lock_in_the_way(subject->pid, fd, &sighting->file_lock);
}

struct child_search {
    int wanted; /* in the parent's namespace; 0 for any */
    int found;
    unsigned count;
};

static void consider_child(int pid, void *context)
{
    struct child_search *search = context;
    struct task child;

    if (!search->wanted || (task_read(pid, pid, &child) && child.inner_tid == search->wanted)) {
        search->found = pid;
        search->count++;
    }
}

static void sight_child(const struct subject *subject, const struct task_call *call,
                        struct sighting *sighting)
{
    enum {
        BY_PID = 1, /* P_PID */
    };
    int wanted = call->number == SYS_wait4           ? (int)call->arguments[0]
                 : (int)call->arguments[0] == BY_PID ? (int)call->arguments[1]
                                                     : 0;
    struct child_search search = {wanted > 0 ? wanted : 0};

    proc_children(subject->pid, consider_child, &search);
    if (search.count != 1)
        return;
    sighting->child = search.found;
    sighting->object = profile_format(subject->profile, "process %d", search.found);
}

static const struct system_call *find_system_call(long number)
{
    for (size_t i = 0; i < sizeof(system_calls) / sizeof(*system_calls); i++) {
        if (system_calls[i].number == number)
            return &system_calls[i];
    }
    return NULL;
}

static void sight_call(struct subject *subject, const struct task *task,
                       const struct system_call *known, const struct raw_stack *stack,
                       struct sighting *sighting)
{
    const uint64_t *arguments = sighting->call.arguments;
    int tid = task->tid;

    sighting->cause = known->cause;
    sighting->op = known->op;
    switch (known->sort) {
    case PLAIN:
        break;
    case DESCRIPTOR:
        sight_descriptor(subject, tid, (int)arguments[0], sighting);
        break;
    case PATH:
        sight_path(subject, tid, AT_FDCWD, arguments[0], sighting);
        break;
    case PATH_AT:
        sight_path(subject, tid, (int)arguments[0], arguments[1], sighting);
        break;
    case POLL:
        sight_poll(subject, tid, sighting);
        break;
    case SELECT:
        sight_select(subject, tid, sighting);
        break;
    case EPOLL:
        sight_epoll(subject, tid, sighting);
        break;
    case SIGNAL:
        sighting->object = "a signal";
        break;
    case FUTEX:
        sight_futex(subject, task, stack, sighting);
        break;
    case FILE_LOCK:
        sight_file_lock(subject, tid, sighting);
        break;
    case CHILD:
        sight_child(subject, &sighting->call, sighting);
        break;
    case CHILD_START:
        sighting->object = RPROF_CHILD_START_OBJECT;
        break;
    }
}

int subject_sight(struct subject *subject, const struct task *task, struct raw_stack *stack,
                  struct sighting *sighting)
{
    const struct task_call *call = &sighting->call;

    *sighting = (struct sighting){AIS_TIME_UNKNOWN, ""};
    memset(stack, 0, offsetof(struct raw_stack, frames));

    int error = task_call(subject->pid, task->tid, &sighting->call);
    /* A 32-bit program numbers its calls in another way. */
    bool is_native = call->sp > UINT32_MAX;

    if (error != EAGAIN && (error || !is_native))
        sighting->cause = cause_by_wait_channel(subject->pid, task->tid);
    if (error || !is_native)
        return error;

    const struct system_call *known = find_system_call(call->number);

    if (subject->symbolizer)
        unwind_blocked(subject, task->tid,
                       (struct position){call->pc - (call->number != NO_SYSTEM_CALL), call->sp},
                       stack);
    if (known) {
        sight_call(subject, task, known, stack, sighting);
    } else if (call->number != NO_SYSTEM_CALL) {
        sighting->cause = cause_by_wait_channel(subject->pid, task->tid);
        /* A sleep or a poll that was stopped and continued goes on under this number. */
        if (call->number != SYS_restart_syscall)
            sighting->object = profile_format(subject->profile, "system call %ld", call->number);
    } else if (task->state != AIS_THREAD_STOPPED) {
        sighting->cause = AIS_TIME_FAULT;
    }
    sighting->footprint = footprint_of(stack);
    if (stack->count && subject_add_scripts(subject, task, false, stack) && known &&
        (known->sort == POLL || known->sort == SELECT || known->sort == EPOLL))
        python_sight_poll(subject, task->tid, sighting);
    return 0;
}

bool sight_storage_call(struct subject *subject, int tid, const struct task_call *call,
                        struct sighting *sighting)
{
    const struct system_call *known = find_system_call(call->number);
    char link[48];

    if (!known || !known->op)
        return false;
    /* The call is over, and the memory that held its path may be in other use. */
    *sighting = (struct sighting){known->cause, "", known->op};
    snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid, (int)call->arguments[0]);
    if (known->sort == DESCRIPTOR)
        sight_file(subject, link, sighting);
    return sighting->cause == AIS_TIME_IO;
}
