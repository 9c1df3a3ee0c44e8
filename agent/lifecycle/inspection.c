#include "lifecycle/inspection.h"

#include <limits.h>
#include <unistd.h>

#include "lifecycle/attach.h"
#include "lifecycle/environment.h"
#include "lifecycle/sandbox.h"
#include "lifecycle/settings.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/record_locks.h"
#include "rprof/program.h"

/* All that a verdict rests on. */
struct file_version {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t changed_ns;
    uint64_t user;
};

/* The latest program that met no obstacle: a loop runs the same one again and again. */
static __thread struct file_version cleared;

static long system_call(long number, long a, long b, long c, long d)
{
    /* A vfork child has descriptors of its own, and so no share in its parent's locks. */
    if (number == SYS_openat && !attach_is_borrower())
        return record_locks_open((int)a, (const char *)b);
    if (number != SYS_close)
        return kernel(number, a, b, c, d);
    record_locks_close(a);
    return 0;
}

static bool is_program(int directory_fd, const char *path, struct stat *status)
{
    return kernel(SYS_newfstatat, directory_fd, path, status, 0) == 0 && S_ISREG(status->st_mode) &&
           (status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

static enum rprof_obstacle judge(int directory_fd, const char *path, const struct stat *status)
{
    struct file_version now = {
        .device = status->st_dev,
        .inode = status->st_ino,
        .size = status->st_size,
        .changed_ns = timespec_ns(status->st_ctim),
        .user = kernel(SYS_geteuid),
    };

    if (memcmp(&now, &cleared, sizeof(now)) == 0)
        return RPROF_NO_OBSTACLE;

    enum rprof_obstacle obstacle = rprof_program_obstacle(system_call, directory_fd, path);

    if (!obstacle)
        cleared = now;
    return obstacle;
}

struct inspection inspect_program(int directory_fd, const char *path)
{
    struct inspection result = {0};
    struct stat status = {0};

    if (is_program(directory_fd, path, &status))
        result = (struct inspection){path, judge(directory_fd, path, &status)};
    if (!rprof_obstacle_refuses_preload(result.obstacle) && !sandbox_can_read(settings.agent_path))
        result.obstacle = RPROF_AGENT_UNREACHABLE;
    return result;
}

static const char *search_path(void)
{
    return environment_find(environ, "PATH") ?: "/bin:/usr/bin";
}

size_t search_bytes(const char *name)
{
    return strnlen(search_path(), PATH_MAX / 4) + strnlen(name, NAME_MAX) + 2;
}

const char *search_for_program(struct text found, const char *name)
{
    for (const char *folder = search_path();; folder++) {
        size_t length = strchrnul(folder, ':') - folder;
        struct text path = found;
        struct stat status = {0};

        text_add_bytes(&path, folder, length);
        text_add(&path, length ? "/" : "");
        text_add(&path, name);
        if (is_program(AT_FDCWD, path.bytes, &status) &&
            kernel(SYS_faccessat, AT_FDCWD, path.bytes, X_OK) == 0)
            return path.bytes;
        folder += length;
        if (!*folder)
            return "";
    }
}
