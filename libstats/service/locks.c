#include "service/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "proc/proc.h"

enum {
    GATE_ATTEMPTS = 2000,
    GATE_PAUSE_US = 1000,
    ONE_PAGE = 1, /* the kernel rounds it up */
};

static uint32_t own_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/pid", &status) == 0 ? (uint32_t)status.st_ino : 0;
}

static off_t own_spelling(void)
{
    return (off_t)own_namespace() << RPROF_LOCK_PID_BITS | getpid();
}

static struct user spelled_user(off_t spelling)
{
    return (struct user){.pid = (uint32_t)spelling & ((1 << RPROF_LOCK_PID_BITS) - 1),
                         .visible = spelling >> RPROF_LOCK_PID_BITS == own_namespace()};
}

int lock_reopen(int fd, int flags)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return open(path, flags | O_CLOEXEC);
}

enum ais_status gate_enter(int fd)
{
    struct flock gate = {.l_type = F_WRLCK, .l_start = RPROF_LOCK_GATE, .l_len = own_spelling()};
    char command[128] = "";

    for (unsigned attempt = 0; attempt < GATE_ATTEMPTS; attempt++) {
        if (fcntl(fd, F_OFD_SETLK, &gate) == 0)
            return AIS_OK;
        if (errno != EAGAIN && errno != EACCES)
            return fail_errno(errno, "cannot lock the sampling service");
        usleep(GATE_PAUSE_US);
    }
    fcntl(fd, F_OFD_GETLK, &gate);

    struct user user = spelled_user(gate.l_len);

    if (user.visible)
        command_of(user.pid, command, sizeof(command));
    return fail(AIS_TIMED_OUT,
                "pid %u (%s) is stuck in the midst of configuring the sampling service: continue "
                "it or end it",
                user.pid, user.visible ? command : "in another PID namespace");
}

void gate_leave(int fd)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

/* A descriptor would pass the lock on to forked children. A mapping can refuse to. */
enum ais_status seat_take(int fd, uint32_t device, enum rprof_role role, void **seat)
{
    struct flock lock = {
        .l_type = F_RDLCK,
        .l_start = (off_t)rprof_lock_range(device, role) + own_spelling(),
        .l_len = 1,
    };
    int own = lock_reopen(fd, O_RDONLY);
    void *page = own < 0 ? MAP_FAILED : mmap(NULL, ONE_PAGE, PROT_NONE, MAP_SHARED, own, 0);
    enum ais_status status = AIS_OK;

    *seat = page == MAP_FAILED ? NULL : page;
    if (!*seat || madvise(page, ONE_PAGE, MADV_DONTFORK) != 0 ||
        fcntl(own, F_OFD_SETLK, &lock) != 0) {
        status = fail_errno(errno, "cannot lock the sampling service");
        seat_leave(seat);
    }
    if (own >= 0)
        close(own);
    return status;
}

void seat_leave(void **seat)
{
    if (*seat)
        munmap(*seat, ONE_PAGE);
    *seat = NULL;
}

bool seat_is_taken(int fd, uint32_t device, enum rprof_role role, struct user *user)
{
    off_t start = (off_t)rprof_lock_range(device, role);
    struct flock lock = {
        .l_type = F_WRLCK, .l_start = start, .l_len = (off_t)1 << RPROF_LOCK_USER_BITS};

    if (fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return false;
    *user = spelled_user(lock.l_start - start);
    return true;
}

void command_of(uint32_t pid, char *text, size_t capacity)
{
    ssize_t length = proc_read((int)pid, "cmdline", text, capacity);

    while (length > 0 && !text[length - 1])
        length--;
    text[length > 0 ? length : 0] = '\0';
    for (ssize_t i = 0; i < length; i++) {
        if ((unsigned char)text[i] < ' ')
            text[i] = ' ';
    }
}
