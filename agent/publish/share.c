#include "publish/share.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "platform/kernel.h"
#include "publish/segment.h"

enum {
    SHARES = 8,
    SMALL_SEGMENT_BYTES = 64 * 1024,
    AMPLE_SHARE_BYTES = 1 << 30, /* room for 16,000 small segments: those need not ask */
};

static uint64_t share_of(const struct statfs *system)
{
    return system->f_blocks ? system->f_blocks * system->f_bsize / SHARES : UINT64_MAX;
}

uint64_t share_measure(int fd)
{
    struct statfs system = {0};

    kernel(SYS_fstatfs, fd, &system);
    return share_of(&system);
}

static uint64_t bytes_of_entry(long folder, const char *name, long user)
{
    struct stat status = {0};

    if (strncmp(name, RPROF_FILE_PREFIX, strlen(RPROF_FILE_PREFIX)) != 0)
        return 0;
    kernel(SYS_newfstatat, folder, name, &status, AT_SYMLINK_NOFOLLOW);
    return status.st_uid == user ? (uint64_t)status.st_blocks * 512 : 0;
}

/* False if the segments are out of sight. */
static bool add_up_segments(uint64_t *bytes)
{
    long folder =
        kernel(SYS_openat, AT_FDCWD, segment.directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    long user = kernel(SYS_geteuid), length;
    _Alignas(struct dirent64) char entries[384] = {0};

    if (folder < 0)
        return false;
    *bytes = 0;
    while ((length = kernel(SYS_getdents64, folder, entries, sizeof(entries))) > 0) {
        for (long at = 0; at < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);

            *bytes += bytes_of_entry(folder, entry->d_name, user);
            at += entry->d_reclen;
        }
    }
    kernel(SYS_close, folder);
    return true;
}

bool share_allows(uint32_t bytes, uint32_t wanted_bytes)
{
    bool small = wanted_bytes <= SMALL_SEGMENT_BYTES;
    /* The last quarter is kept for the processes that are still to start. */
    uint64_t allowed = small ? segment.share_bytes : segment.share_bytes / 4 * 3;
    uint64_t growth = wanted_bytes - bytes, taken;
    struct statfs system = {0};

    if (small && segment.share_bytes >= AMPLE_SHARE_BYTES)
        return true;
    kernel(SYS_statfs, segment.directory, &system);
    if (share_of(&system) == segment.share_bytes) {
        if ((system.f_blocks - system.f_bfree) * system.f_bsize + growth <= allowed)
            return true;
        if (add_up_segments(&taken))
            return taken + growth <= allowed;
    }
    /* After a chroot, the others cannot be seen: leave them room. */
    return wanted_bytes <= allowed / 4;
}
