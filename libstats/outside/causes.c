/* From a blocked thread's system call to its cause and object. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "outside/descriptors.h"
#include "outside/subject.h"
#include "proc/proc.h"
#include "profile/samples.h"

enum sort {
    PLAIN,
    DESCRIPTOR, /* in the first argument */
    PATH,       /* in the first argument */
    PATH_AT,    /* in the second */
    POLL,
    SELECT,
    FUTEX,
    FILE_LOCK,
    CHILD,
};

// clang-format off
static const struct system_call {
    long number;
    enum sort sort;
    enum ais_time_cause cause;
} system_calls[] = {
    {SYS_read, DESCRIPTOR}, {SYS_readv, DESCRIPTOR}, {SYS_pread64, DESCRIPTOR},
    {SYS_preadv, DESCRIPTOR}, {SYS_preadv2, DESCRIPTOR}, {SYS_write, DESCRIPTOR},
    {SYS_writev, DESCRIPTOR}, {SYS_pwrite64, DESCRIPTOR}, {SYS_pwritev, DESCRIPTOR},
    {SYS_pwritev2, DESCRIPTOR}, {SYS_fsync, DESCRIPTOR}, {SYS_fdatasync, DESCRIPTOR},
    {SYS_sync_file_range, DESCRIPTOR}, {SYS_syncfs, DESCRIPTOR}, {SYS_fallocate, DESCRIPTOR},
    {SYS_ftruncate, DESCRIPTOR}, {SYS_getdents64, DESCRIPTOR}, {SYS_ioctl, DESCRIPTOR},
    {SYS_fstat, DESCRIPTOR}, {SYS_sendfile, DESCRIPTOR}, {SYS_splice, DESCRIPTOR},
    {SYS_copy_file_range, DESCRIPTOR}, {SYS_recvfrom, DESCRIPTOR}, {SYS_recvmsg, DESCRIPTOR},
    {SYS_recvmmsg, DESCRIPTOR}, {SYS_sendto, DESCRIPTOR}, {SYS_sendmsg, DESCRIPTOR},
    {SYS_sendmmsg, DESCRIPTOR}, {SYS_accept, DESCRIPTOR}, {SYS_accept4, DESCRIPTOR},
    {SYS_connect, DESCRIPTOR},

    {SYS_openat, PATH_AT, AIS_TIME_IO}, {SYS_newfstatat, PATH_AT, AIS_TIME_IO},
    {SYS_statx, PATH_AT, AIS_TIME_IO}, {SYS_unlinkat, PATH_AT, AIS_TIME_IO},
    {SYS_renameat2, PATH_AT, AIS_TIME_IO}, {SYS_mkdirat, PATH_AT, AIS_TIME_IO},
    {SYS_faccessat, PATH_AT, AIS_TIME_IO}, {SYS_statfs, PATH, AIS_TIME_IO},
    {SYS_execve, PATH, AIS_TIME_IO}, {SYS_close, PLAIN, AIS_TIME_IO},
    {SYS_sync, PLAIN, AIS_TIME_IO}, {SYS_msync, PLAIN, AIS_TIME_IO},
    {SYS_io_getevents, PLAIN, AIS_TIME_IO}, {SYS_io_pgetevents, PLAIN, AIS_TIME_IO},

    {SYS_futex, FUTEX, AIS_TIME_THREAD}, {SYS_semop, PLAIN, AIS_TIME_THREAD},
    {SYS_semtimedop, PLAIN, AIS_TIME_THREAD}, {SYS_msgrcv, PLAIN, AIS_TIME_THREAD},
    {SYS_msgsnd, PLAIN, AIS_TIME_THREAD}, {SYS_mq_timedreceive, PLAIN, AIS_TIME_THREAD},
    {SYS_mq_timedsend, PLAIN, AIS_TIME_THREAD},
    {SYS_flock, FILE_LOCK, AIS_TIME_LOCK}, {SYS_fcntl, FILE_LOCK, AIS_TIME_LOCK},
    {SYS_wait4, CHILD, AIS_TIME_CHILD}, {SYS_waitid, CHILD, AIS_TIME_CHILD},
    {SYS_nanosleep, PLAIN, AIS_TIME_SLEEP}, {SYS_clock_nanosleep, PLAIN, AIS_TIME_SLEEP},
    {SYS_ppoll, POLL, AIS_TIME_EVENT}, {SYS_pselect6, SELECT, AIS_TIME_EVENT},
    {SYS_epoll_pwait, PLAIN, AIS_TIME_EVENT}, {SYS_rt_sigsuspend, PLAIN, AIS_TIME_EVENT},
    {SYS_rt_sigtimedwait, PLAIN, AIS_TIME_EVENT},
#ifdef __x86_64__
    {SYS_open, PATH, AIS_TIME_IO}, {SYS_stat, PATH, AIS_TIME_IO}, {SYS_lstat, PATH, AIS_TIME_IO},
    {SYS_unlink, PATH, AIS_TIME_IO}, {SYS_rename, PATH, AIS_TIME_IO}, {SYS_mkdir, PATH, AIS_TIME_IO},
    {SYS_poll, POLL, AIS_TIME_EVENT}, {SYS_select, SELECT, AIS_TIME_EVENT},
    {SYS_epoll_wait, PLAIN, AIS_TIME_EVENT}, {SYS_pause, PLAIN, AIS_TIME_EVENT},
    {SYS_vfork, PLAIN, AIS_TIME_CHILD},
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

static void sight_descriptor(struct subject *subject, int tid, int fd, struct sighting *sighting)
{
    char link[48], path[PATH_MAX] = "";
    struct statx status;

    snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid, fd);
    /* The file's server may be what hangs. */
    if (readlink(link, path, sizeof(path) - 1) <= 0 ||
        statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0)
        return;

    struct ais_file file = {.kind = descriptor_kind(path, status.stx_mode)};
    const char *address = file.kind == AIS_KIND_SOCKET
                              ? sockets_address(&subject->sockets, tid, status.stx_ino)
                              : NULL;

    sighting->cause = cause_of_call(&file);
    if (address || path[0] == '/' || file.kind == AIS_KIND_OTHER)
        sighting->object = profile_text(subject->profile, address ? address : path);
    else
        sighting->object = profile_format(subject->profile, "%s %llu", ais_kind_name(file.kind),
                                          (unsigned long long)status.stx_ino);
}

static const char *read_path(const struct subject *subject, uint64_t address)
{
    char path[PATH_MAX];

    path[subject_read(subject, address, path, sizeof(path) - 1)] = '\0';
    return profile_text(subject->profile, path);
}

static void sight_poll(struct subject *subject, int tid, const struct task_call *call,
                       struct sighting *sighting)
{
    uint32_t count = (uint32_t)call->arguments[1];
    struct pollfd only;

    if (count == 0)
        sighting->cause = AIS_TIME_SLEEP;
    else if (count == 1 &&
             subject_read(subject, call->arguments[0], &only, sizeof(only)) == sizeof(only))
        sight_descriptor(subject, tid, only.fd, sighting);
}

static void sight_file_lock(struct subject *subject, int tid, const struct task_call *call,
                            struct sighting *sighting)
{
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

static void sight_call(struct subject *subject, int tid, const struct task_call *call,
                       struct sighting *sighting)
{
    const struct system_call *known = find_system_call(call->number);

    if (!known) {
        sighting->cause = cause_by_wait_channel(subject->pid, tid);
        /* A sleep or a poll that was stopped and continued goes on under this number. */
        if (call->number != SYS_restart_syscall)
            sighting->object = profile_format(subject->profile, "system call %ld", call->number);
        return;
    }
    if (known->cause)
        sighting->cause = known->cause;
    switch (known->sort) {
    case PLAIN:
        break;
    case DESCRIPTOR:
        sight_descriptor(subject, tid, (int)call->arguments[0], sighting);
        break;
    case PATH:
    case PATH_AT:
        sighting->object = read_path(subject, call->arguments[known->sort == PATH_AT]);
        break;
    case POLL:
        sight_poll(subject, tid, call, sighting);
        break;
    case SELECT:
        sighting->cause = (int)call->arguments[0] ? AIS_TIME_EVENT : AIS_TIME_SLEEP;
        break;
    case FUTEX:
        sight_futex(subject, call, sighting);
        break;
    case FILE_LOCK:
        sight_file_lock(subject, tid, call, sighting);
        break;
    case CHILD:
        sight_child(subject, call, sighting);
        break;
    }
}

int subject_sight(struct subject *subject, const struct task *task, bool with_stack,
                  struct sighting *sighting)
{
    struct task_call call;
    int error = task_call(subject->pid, task->tid, &call);

    *sighting = (struct sighting){AIS_TIME_UNKNOWN, ""};
    if (error) {
        if (error != EAGAIN)
            sighting->cause = cause_by_wait_channel(subject->pid, task->tid);
        return error;
    }
    subject_open(subject);
    if (with_stack && call.pc)
        sight_stack(subject, task->tid, &call, sighting);
    if (call.number != NO_SYSTEM_CALL)
        sight_call(subject, task->tid, &call, sighting);
    else if (task->state != AIS_THREAD_STOPPED)
        sighting->cause = AIS_TIME_FAULT;
    return 0;
}
