#include "calls/facts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "platform/compiler.h"
#include "platform/kernel.h"
#include "platform/text.h"
#include "publish/gaps.h"
#include "rprof/names.h"

static struct gap nameless = {
    .id = "unnamed-file",
    .message = "Some calls are listed under [unnamed]: the path is longer than 4,095 bytes, or the "
               "descriptor was inherited where /proc is not mounted. Mount /proc, or use shorter "
               "paths.",
};

/* By the kernel's list of devices: asking a strange driver with an ioctl is not harmless. */
static bool is_terminal(unsigned device_major)
{
    switch (device_major) {
    case 2 ... 5:     /* old pseudo-terminals, consoles, serial lines, /dev/tty, /dev/ptmx */
    case 128 ... 143: /* pseudo-terminals */
    case 166:         /* ttyACM */
    case 188:         /* ttyUSB */
    case 204:         /* serial lines of small machines */
    case 229:         /* hypervisor consoles */
        return true;
    default:
        return false;
    }
}

static enum rprof_kind kind_of_mode(unsigned mode, unsigned device_major)
{
    switch (mode & S_IFMT) {
    case S_IFREG:
        return RPROF_KIND_FILE;
    case S_IFBLK:
        return RPROF_KIND_BLOCK;
    case S_IFDIR:
        return RPROF_KIND_DIRECTORY;
    case S_IFIFO:
        return RPROF_KIND_PIPE;
    case S_IFSOCK:
        return RPROF_KIND_SOCKET;
    case S_IFCHR:
        return is_terminal(device_major) ? RPROF_KIND_TERMINAL : RPROF_KIND_DEVICE;
    case S_IFLNK:
        return RPROF_KIND_UNKNOWN; /* its path may also stand for its target */
    default:
        return RPROF_KIND_OTHER;
    }
}

struct facts facts_from_stat(const struct stat *status)
{
    dev_t device = S_ISBLK(status->st_mode) ? status->st_rdev : status->st_dev;

    return (struct facts){
        .kind = kind_of_mode(status->st_mode, major(status->st_rdev)),
        .device = (uint32_t)device,
        .inode = status->st_ino ? status->st_ino : UINT64_MAX,
        .size = S_ISREG(status->st_mode) ? (uint64_t)status->st_size : SIZE_UNKNOWN,
        .unlinked = status->st_nlink == 0,
        .unstored = major(status->st_dev) == 0 && status->st_blocks == 0,
    };
}

struct facts facts_from_statx(const struct statx *status)
{
    struct facts facts = facts_from_stat(&(struct stat){
        .st_dev = makedev(status->stx_dev_major, status->stx_dev_minor),
        .st_rdev = makedev(status->stx_rdev_major, status->stx_rdev_minor),
        .st_ino = status->stx_ino,
        .st_mode = status->stx_mode,
        .st_nlink = status->stx_nlink,
        .st_size = (off_t)status->stx_size,
        .st_blocks = (blkcnt_t)status->stx_blocks,
    });

    if (!(status->stx_mask & STATX_SIZE))
        facts.size = SIZE_UNKNOWN;
    return facts;
}

static COLD bool ask_with_fstat(int fd, struct facts *facts)
{
    struct stat status = {0};

    if (kernel(SYS_fstat, fd, &status) != 0)
        return false;
    *facts = facts_from_stat(&status);
    return true;
}

/* On NFS, fstat writes back the file's dirty pages to learn its times. statx need not. */
bool facts_ask(int fd, struct facts *facts)
{
    static bool refused;
    struct statx status = {0};

    if (fd < 0)
        return false;
    if (!__atomic_load_n(&refused, __ATOMIC_RELAXED)) {
        long result =
            kernel(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                   STATX_TYPE | STATX_INO | STATX_NLINK | STATX_SIZE | STATX_BLOCKS, &status);

        if (result == 0)
            *facts = facts_from_statx(&status);
        if (result == 0 || result == -EBADF)
            return result == 0;
        if (result == -ENOSYS || result == -EPERM)
            __atomic_store_n(&refused, true, __ATOMIC_RELAXED);
    }
    return ask_with_fstat(fd, facts);
}

enum rprof_kind facts_kind(const struct facts *facts, const char *path)
{
    if (facts->kind != RPROF_KIND_FILE)
        return facts->kind;
    if (path[0] == '[')
        return strcmp(path, "[unnamed]") == 0 ? RPROF_KIND_FILE : RPROF_KIND_OTHER;
    if (!facts->unstored)
        return RPROF_KIND_FILE;
    if (starts_with(path, "/proc/"))
        return strstr(path, "/root/") || strstr(path, "/cwd/") ? RPROF_KIND_FILE : RPROF_KIND_OTHER;
    return starts_with(path, "/sys/") ? RPROF_KIND_OTHER : RPROF_KIND_FILE;
}

size_t facts_link(int fd, char *name, size_t capacity)
{
    char link[48];
    struct text text = text_in(link, sizeof(link));

    /* /proc/self/fd is empty once the main thread has ended. */
    text_add(&text, "/proc/thread-self/fd/");
    text_add_number(&text, (uint64_t)fd);

    long length = kernel(SYS_readlinkat, AT_FDCWD, link, name, capacity);

    if (length < 0 || (size_t)length >= capacity)
        length = 0;
    name[length] = '\0';
    return (size_t)length;
}

/* `label` may lie in `name`. */
static size_t bracket(char name[PATH_MAX], const char *label, size_t length)
{
    memmove(name + 1, label, length);
    name[0] = '[';
    name[length + 1] = ']';
    name[length + 2] = '\0';
    return length + 2;
}

size_t facts_name(int fd, const struct facts *facts, char name[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    const size_t deleted_length = sizeof(deleted) - 1;

    if (facts->kind == RPROF_KIND_SOCKET)
        return bracket(name, "socket", strlen("socket"));

    size_t length = facts_link(fd, name, PATH_MAX);

    if (name[0] != '/' && facts->kind == RPROF_KIND_PIPE)
        return bracket(name, "pipe", strlen("pipe"));
    if (!length) {
        gap_add(&nameless, 1);
        return bracket(name, "unnamed", strlen("unnamed"));
    }
    if (name[0] != '/') {
        /* anon_inode:[eventfd], anon_inode:inotify, net:[4026531840] */
        const char *label = starts_with(name, "anon_inode:") ? strchr(name, ':') + 1 : name;

        label += *label == '[';
        return bracket(name, label, strcspn(label, ":]"));
    }
    if (facts->unlinked && length > deleted_length &&
        strcmp(name + length - deleted_length, deleted) == 0) {
        length -= deleted_length;
        name[length] = '\0';
        if (starts_with(name, "/memfd:") && length + 2 < PATH_MAX)
            return bracket(name, name + 1, length - 1);
    }
    return length;
}
