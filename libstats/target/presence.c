#include "target/presence.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rprof/anchor.h"
#include "rprof/names.h"
#include "rprof/process.h"

enum {
    OPEN_FLAGS = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
    MODE = 0644, /* a process that has dropped its privileges can still test the lock */
    ATTEMPTS = 100,
};

/* A length of 0 reaches to the end. */
static bool lock(int fd, off_t start, off_t length)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = length};

    return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

bool presence_lock_briefly(int fd, off_t byte)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (lock(fd, byte, 1))
            return true;
        usleep(1000);
    }
    return false;
}

bool presence_is_locked(int directory_fd, const char *name, off_t byte)
{
    struct flock range = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1};
    int fd = openat(directory_fd, name, O_RDONLY | OPEN_FLAGS);
    bool locked = fd >= 0 && fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;

    if (fd >= 0)
        close(fd);
    return locked;
}

/* Opens the file, locks the first free byte of `slots`, and returns it; or a negative errno. */
static int try_to_hold(struct presence *presence, int directory_fd, uid_t user, int slots)
{
    int fd = openat(directory_fd, presence->name, O_RDWR | O_CREAT | O_EXCL | OPEN_FLAGS, MODE);
    struct stat file;
    int slot = 0;

    if (fd >= 0 && (fchmod(fd, MODE) < 0 || (user != geteuid() && fchown(fd, user, -1) < 0))) {
        int error = errno;
        unlinkat(directory_fd, presence->name, 0);
        close(fd);
        return -error;
    }
    if (fd < 0 && errno == EEXIST) {
        fd = openat(directory_fd, presence->name, O_RDWR | OPEN_FLAGS);
        if (fd < 0 && errno == ENOENT)
            return -EAGAIN;
    }
    if (fd < 0)
        return -errno;
    while (slot < slots && !lock(fd, slot, 1))
        slot++;
    /* Someone may have found it unlocked, and removed it. */
    if (slot == slots || fstat(fd, &file) < 0 || file.st_nlink == 0)
        slot = -EAGAIN;
    else if (!S_ISREG(file.st_mode) || (file.st_uid != user && file.st_uid != 0))
        slot = -EPERM;
    if (slot < 0)
        close(fd);
    else
        presence->fd = fd;
    return slot;
}

static int hold(struct presence *presence, int directory_fd, uid_t user, int slots)
{
    int slot = -EAGAIN;

    presence->fd = presence->anchor_fd = -1;
    for (int attempt = 0; attempt < ATTEMPTS && slot == -EAGAIN; attempt++)
        slot = try_to_hold(presence, directory_fd, user, slots);
    return slot;
}

static void name_run(char *name, size_t size, uint64_t run_id)
{
    snprintf(name, size, RPROF_RUN_PREFIX "%016" PRIx64, run_id);
}

static int anchor(int directory_fd, const char *directory, uint64_t run_id)
{
    struct flock range = {.l_type = F_RDLCK, .l_len = 1};
    int fd = openat(directory_fd, "..", O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd >= 0 && fstat(directory_fd, &status) == 0) {
        range.l_start = rprof_anchor_byte(run_id, directory, status.st_dev);
        fcntl(fd, F_OFD_SETLK, &range);
    }
    return fd;
}

int presence_collect(struct presence *presence, int directory_fd, const char *directory,
                     uint64_t run_id)
{
    name_run(presence->name, sizeof(presence->name), run_id);
    snprintf(presence->prefix, sizeof(presence->prefix), "%s.", presence->name);

    int error = -hold(presence, directory_fd, geteuid(), 1);

    if (!error)
        presence->anchor_fd = anchor(directory_fd, directory, run_id);
    return error;
}

int presence_watch(struct presence *presence, int directory_fd, uid_t user)
{
    snprintf(presence->name, sizeof(presence->name), RPROF_WATCH_PREFIX "%u", user);
    int slot = hold(presence, directory_fd, user, RPROF_WATCH_SLOTS);
    if (slot < 0)
        return -slot;
    snprintf(presence->prefix, sizeof(presence->prefix), "%s.%d.", presence->name, slot);
    return 0;
}

bool presence_owns(const struct presence *presence, const char *name)
{
    return presence->prefix[0] && starts_with(name, presence->prefix);
}

bool presence_is_lost(const struct presence *presence, const char *directory)
{
    char path[PATH_MAX];
    struct stat file;

    if (presence->fd < 0 || fstat(presence->fd, &file) < 0)
        return false;
    if (file.st_nlink == 0 || !directory)
        return file.st_nlink == 0;
    snprintf(path, sizeof(path), "%s/%s", directory, presence->name);
    return access(path, F_OK) < 0 && errno == ENOENT;
}

static void remove_if_last(int fd, int directory_fd, const char *name)
{
    struct stat file;

    /* Two that leave at once would each be kept from the whole file by the other's byte. */
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    if (lock(fd, 0, 0) && fstat(fd, &file) == 0 && file.st_nlink > 0)
        unlinkat(directory_fd, name, 0);
    close(fd);
}

void presence_leave(struct presence *presence, int directory_fd)
{
    if (presence->fd >= 0 && presence->anchor_fd >= 0)
        close(presence->anchor_fd);
    if (presence->fd >= 0)
        remove_if_last(presence->fd, directory_fd, presence->name);
    presence->fd = -1;
}

bool presence_run_is_live(int directory_fd, uint64_t run_id)
{
    char name[48];

    name_run(name, sizeof(name), run_id);
    return presence_is_locked(directory_fd, name, 0);
}

void presence_remove_if_stale(int directory_fd, const char *name)
{
    bool watch = starts_with(name, RPROF_WATCH_PREFIX);
    char holder[48];
    int slot = 0;

    if (!watch && !starts_with(name, RPROF_RUN_PREFIX))
        return;
    const char *rest = strchr(strchr(name, '.') + 1, '.');
    if (!rest) {
        int fd = openat(directory_fd, name, O_RDWR | OPEN_FLAGS);
        if (fd >= 0)
            remove_if_last(fd, directory_fd, name);
        return;
    }
    snprintf(holder, sizeof(holder), "%.*s", (int)(rest - name), name);
    if (watch)
        sscanf(rest, ".%d", &slot);
    if (!presence_is_locked(directory_fd, holder, slot))
        unlinkat(directory_fd, name, 0);
}
