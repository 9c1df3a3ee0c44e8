#include "publish/share.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "platform/kernel.h"
#include "platform/record_locks.h"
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

struct tally {
    long user;
    uint64_t bytes;
};

static bool add_entry(long folder, const char *name, void *context)
{
    struct tally *tally = context;
    struct stat status = {0};

    if (strncmp(name, RPROF_FILE_PREFIX, strlen(RPROF_FILE_PREFIX)) == 0 &&
        kernel(SYS_newfstatat, folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_uid == tally->user)
        tally->bytes += (uint64_t)status.st_blocks * 512;
    return true;
}

/* False if the segments are out of sight. */
static bool add_up_segments(uint64_t *bytes)
{
    struct tally tally = {.user = kernel(SYS_geteuid)};
    bool listed = record_locks_holder(AT_FDCWD, segment.directory) < 0 &&
                  kernel_list_folder(segment.directory, add_entry, &tally);

    *bytes = tally.bytes;
    return listed;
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
