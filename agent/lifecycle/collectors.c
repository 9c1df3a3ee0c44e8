#include "lifecycle/collectors.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "lifecycle/settings.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/record_locks.h"
#include "rprof/anchor.h"
#include "rprof/process.h"

enum {
    LONGEST_NAME = 80,
};

size_t directory_path_bytes(void)
{
    return strlen(settings.directory) + LONGEST_NAME;
}

struct text directory_path(char *buffer, const char *prefix)
{
    struct text path = text_in(buffer, directory_path_bytes());

    text_add(&path, settings.directory);
    text_add(&path, "/");
    text_add(&path, prefix);
    return path;
}

static void add_field(struct text *path, uint64_t number)
{
    text_add(path, ".");
    text_add_number(path, number);
}

static long open_lock_file(const char *path)
{
    return kernel(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool is_locked(long fd, off_t byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

    return kernel(SYS_fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool run_is_anchored(uint64_t id)
{
    char buffer[directory_path_bytes()];
    struct stat directory = {0};
    long above = record_locks_open(AT_FDCWD, directory_path(buffer, "..").bytes);

    if (above < 0)
        return false;
    kernel(SYS_newfstatat, AT_FDCWD, settings.directory, &directory, 0);

    bool anchored = is_locked(above, rprof_anchor_byte(id, settings.directory, directory.st_dev));

    record_locks_close(above);
    return anchored;
}

static bool run_is_live(const char *path, uint64_t id)
{
    long fd = open_lock_file(path);

    /* With no descriptor to spare, or under Landlock, the file's being there must do. */
    if (fd == -EMFILE || fd == -ENFILE || fd == -EACCES)
        return kernel(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
    if (fd < 0)
        return fd == -ENOENT && run_is_anchored(id);

    bool live = is_locked(fd, 0);

    kernel(SYS_close, fd);
    /* A launcher locks its file before any agent hears of it, so this one was killed. */
    if (!live)
        kernel(SYS_unlinkat, AT_FDCWD, path, 0);
    return live;
}

static struct text run_path(char *buffer, uint64_t id)
{
    struct text path = directory_path(buffer, RPROF_RUN_PREFIX);

    text_add_hex(&path, id);
    return path;
}

bool launcher_is_collecting(void)
{
    char buffer[directory_path_bytes()];

    for (size_t i = 0; i < RPROF_MAX_RUNS && settings.run_ids[i]; i++) {
        if (run_is_live(run_path(buffer, settings.run_ids[i]).bytes, settings.run_ids[i]))
            return true;
    }
    return false;
}

void launchers_tell_failure(uint32_t pid, int error)
{
    char buffer[directory_path_bytes()];

    for (size_t i = 0; i < RPROF_MAX_RUNS && settings.run_ids[i]; i++) {
        struct text path = run_path(buffer, settings.run_ids[i]);

        if (!run_is_live(path.bytes, settings.run_ids[i]))
            continue;
        add_field(&path, pid);
        add_field(&path, error);
        /* This takes no descriptor and no block, either of which may be what ran out. */
        kernel(SYS_mknodat, AT_FDCWD, path.bytes, S_IFREG | 0600, 0);
    }
}

void watchers_give_links(const char *path, uint32_t pid, uint32_t user)
{
    char buffer[directory_path_bytes()];
    struct text watch = directory_path(buffer, RPROF_WATCH_PREFIX);
    struct stat status = {0};

    text_add_number(&watch, user);
    if (kernel(SYS_newfstatat, AT_FDCWD, watch.bytes, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (status.st_uid != user && status.st_uid != 0))
        return;

    long fd = open_lock_file(watch.bytes);

    if (fd < 0)
        return;
    for (unsigned slot = 0; slot < RPROF_WATCH_SLOTS; slot++) {
        struct text link = watch;

        if (!is_locked(fd, slot))
            continue;
        add_field(&link, slot);
        add_field(&link, pid);
        add_field(&link, clock_exact());
        kernel(SYS_linkat, AT_FDCWD, path, AT_FDCWD, link.bytes, 0);
    }
    kernel(SYS_close, fd);
}
