#include "lifecycle/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "lifecycle/collectors.h"
#include "lifecycle/identity.h"
#include "lifecycle/settings.h"
#include "lifecycle/tracing.h"
#include "platform/kernel.h"
#include "platform/record_locks.h"
#include "publish/segment.h"
#include "rprof/seqlock.h"

enum {
    NAMES_IN_ORDER = 64, /* after so many that are taken, suffixes are scattered */
    NAME_ATTEMPTS = 128,
    LOCK_ATTEMPTS = 100,
    OPEN_FLAGS = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
};

/* A forked child has no mapping of its parent's segment, so this is kept apart from it. */
static struct {
    struct rprof_identity identity;
    uint16_t suffix;
    uint32_t user;
    dev_t device;
    ino_t inode;
} owner;

static const char *segment_path(char *buffer)
{
    struct text path = directory_path(buffer, RPROF_FILE_PREFIX);

    text_add_number(&path, owner.identity.pid);
    if (owner.suffix) {
        text_add(&path, ".");
        text_add_number(&path, owner.suffix);
    }
    return path.bytes;
}

static bool lock(long fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = RPROF_LOCK_OWNER, .l_len = 1};

    return kernel(SYS_fcntl, fd, F_OFD_SETLK, &lock) != -EAGAIN;
}

static void remember_file(const struct stat *status)
{
    owner.user = status->st_uid;
    owner.device = status->st_dev;
    owner.inode = status->st_ino;
}

static void fill_header(struct rprof_header *header, const struct handoff *handoff)
{
    struct utsname system = {0};

    header->owner = owner.identity;
    identity_of_parent(&header->parent, &owner.identity, handoff);
    memcpy(header->run_ids, settings.run_ids, sizeof(header->run_ids));
    kernel(SYS_uname, &system);
    memcpy(header->host, system.nodename, sizeof(system.nodename));
    segment.process->uid = owner.user;
}

/* Sizing a file past RLIMIT_FSIZE would raise SIGXFSZ. */
static uint32_t permitted_cap(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    kernel(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    return limit.rlim_cur < settings.cap_bytes ? limit.rlim_cur : settings.cap_bytes;
}

static int create(const char *path, const struct handoff *handoff)
{
    long fd = kernel(SYS_openat, AT_FDCWD, path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    struct stat status = {0};

    if (fd < 0)
        return (int)fd;
    lock(fd);
    kernel(SYS_fstat, fd, &status);
    remember_file(&status);
    /* The program's umask must not lock the next image out. */
    if ((status.st_mode & 0777) != 0600)
        kernel(SYS_fchmod, fd, 0600);

    int error = segment_create((int)fd, permitted_cap(), settings.directory);

    if (error)
        kernel(SYS_unlinkat, AT_FDCWD, path, 0);
    else
        fill_header(segment.header, handoff);
    kernel(SYS_close, fd);
    return error;
}

static bool is_earlier_image(long fd, bool announced)
{
    struct {
        struct rprof_header header;
        struct rprof_chunk chunk;
        char records[64];
    } start = {0};
    uint32_t state;

    if (kernel(SYS_pread64, fd, &start, sizeof(start), 0) != sizeof(start) ||
        memcmp(start.header.magic, RPROF_MAGIC, sizeof(start.header.magic)) != 0 ||
        start.header.major != RPROF_MAJOR || start.header.minor != RPROF_MINOR ||
        memcmp(&start.header.owner, &owner.identity,
               offsetof(struct rprof_identity, start_is_rough)) != 0 ||
        start.chunk.first > sizeof(start.records))
        return false;
    /* A launcher's forked child joins the launch only as it execs. */
    if (memcmp(start.header.run_ids, settings.run_ids, sizeof(settings.run_ids)) != 0)
        return false;
    memcpy(&state, (char *)&start + sizeof(start.header) + start.chunk.first, sizeof(state));
    /* Without /proc, only the earlier image's word tells this process from one with its pid. */
    return state != RPROF_EXITED && (announced || owner.identity.start_ticks);
}

static bool adopt(const char *path, bool announced)
{
    long fd = kernel(SYS_openat, AT_FDCWD, path, OPEN_FLAGS);
    struct stat status = {0};

    if (fd < 0)
        return false;
    kernel(SYS_fstat, fd, &status);

    bool adopted = S_ISREG(status.st_mode) && status.st_uid == kernel(SYS_geteuid) &&
                   is_earlier_image(fd, announced);

    /* The old mapping, and so the old lock, lasts while anyone is reading it through /proc. */
    for (int i = 0; adopted && !lock(fd) && i < LOCK_ATTEMPTS; i++)
        kernel_sleep(1000000);
    adopted = adopted && segment_adopt((int)fd, settings.directory) == 0;
    remember_file(&status);
    kernel(SYS_close, fd);
    return adopted;
}

enum ownership ownership_take(const struct handoff *handoff)
{
    char buffer[directory_path_bytes()];
    int error = -EEXIST;

    identity_of_self(&owner.identity, handoff);
    owner.suffix = handoff->name_suffix;
    if (handoff->kind == HANDOFF_SAME_PROCESS && adopt(segment_path(buffer), true))
        return OWNERSHIP_ADOPTED;

    for (unsigned attempt = 0; attempt < NAME_ATTEMPTS && error == -EEXIST; attempt++) {
        owner.suffix = attempt < NAMES_IN_ORDER ? attempt : identity_boot_time() % UINT16_MAX;
        error = create(segment_path(buffer), handoff);
        /* An exec by a bare system call comes with no handoff. */
        if (error == -EEXIST && adopt(buffer, false))
            return OWNERSHIP_ADOPTED;
    }
    if (!error)
        return OWNERSHIP_CREATED;
    launchers_tell_failure(owner.identity.pid, -error);
    return OWNERSHIP_FAILED;
}

/* Had someone unlinked the segment, its name might be another's by now. */
static bool is_still_named(const char *path)
{
    struct stat status = {0};

    return kernel(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_dev == owner.device && status.st_ino == owner.inode;
}

void ownership_give_up(void)
{
    char buffer[directory_path_bytes()];
    const char *path = segment_path(buffer);

    watchers_give_links(path, owner.identity.pid, owner.user);
    if (!settings.keep && !launcher_is_collecting() && is_still_named(path))
        kernel(SYS_unlinkat, AT_FDCWD, path, 0);
}

bool ownership_outlasts_exec(void)
{
    return owner.user == kernel(SYS_geteuid);
}

struct handoff ownership_handoff(enum handoff_kind kind)
{
    struct handoff handoff = {.sender = owner.identity, .kind = kind, .name_suffix = owner.suffix};

    memcpy(handoff.run_ids, settings.run_ids, sizeof(handoff.run_ids));
    handoff.traced = tracing_is_on();
    handoff.forbidden_calls = kernel_forbidden_calls;
    handoff.without_locks = kind == HANDOFF_CHILD || !record_locks_possible;
    time_namespace_may_change();
    handoff.time_namespace = time_namespace;
    if (kind == HANDOFF_CHILD)
        handoff.boot_time_ns = identity_boot_time();
    return handoff;
}
