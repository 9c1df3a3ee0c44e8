#include "target/segment_files.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proc/proc.h"
#include "target/presence.h"

int segment_name_pid(const char *name)
{
    const size_t prefix = strlen(RPROF_FILE_PREFIX);
    char *end;

    if (strncmp(name, RPROF_FILE_PREFIX, prefix) != 0 || !isdigit((unsigned char)name[prefix]))
        return 0;
    long pid = strtol(name + prefix, &end, 10);
    return pid <= INT_MAX && (*end == '\0' || *end == '.') ? (int)pid : 0;
}

const char *segment_directory(const char *given)
{
    const char *directory = given ? given : getenv("AIS_STATS_DIR");

    return directory && *directory ? directory : RPROF_DEFAULT_DIR;
}

bool segment_owner_is_dead(struct segment *segment, int *pid)
{
    *pid = 0;
    if (segment_is_final(segment))
        return true;

    bool locked = segment_is_locked(segment);

    *pid = proc_find(&segment_header(segment)->owner);
    return !locked && (!*pid || proc_is_zombie(*pid));
}

bool segment_is_trusted(struct segment *segment, uid_t user)
{
    return segment_stat(segment)->st_uid == user || segment_stat(segment)->st_uid == 0;
}

static bool is_same_file(struct segment *segment, const struct stat *other)
{
    const struct stat *ours = segment_stat(segment);

    return ours->st_ino == other->st_ino && ours->st_dev == other->st_dev;
}

/* Sets bits of `collected`, under a lock, and returns all that are set. */
static uint32_t set_collected(struct segment *segment, int directory_fd, const char *name,
                              uint32_t bits)
{
    off_t process = segment_process_offset(segment);
    off_t at = process + (off_t)offsetof(struct rprof_process, collected);
    int fd = openat(directory_fd, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    uint32_t before = 0;
    struct stat opened;

    if (fd < 0)
        return bits;
    if (process && fstat(fd, &opened) == 0 && is_same_file(segment, &opened) &&
        presence_lock_briefly(fd, RPROF_LOCK_OWNER + 1) &&
        pread(fd, &before, sizeof(before), at) == sizeof(before)) {
        bits |= before;
        if (pwrite(fd, &bits, sizeof(bits), at) != sizeof(bits))
            bits = UINT32_MAX; /* the others cannot be told, so they would leave it for us */
    }
    close(fd);
    return bits;
}

bool segment_mark_collected(struct segment *segment, int directory_fd, const char *name,
                            uint64_t run_id)
{
    const uint64_t *runs = segment_header(segment)->run_ids;
    uint32_t ours = 0, others = 0;

    for (unsigned i = 0; i < RPROF_MAX_RUNS; i++) {
        if (runs[i] == run_id)
            ours |= 1U << i;
        else if (runs[i] && presence_run_is_live(directory_fd, runs[i]))
            others |= 1U << i;
    }
    return !others || !(others & ~set_collected(segment, directory_fd, name, ours));
}

bool segment_has_name(struct segment *segment, int directory_fd, const char *name)
{
    struct stat named;

    return fstatat(directory_fd, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           is_same_file(segment, &named);
}

bool segment_unlink(struct segment *segment, int directory_fd, const char *name)
{
    return segment_has_name(segment, directory_fd, name) && unlinkat(directory_fd, name, 0) == 0;
}
