#include "symbols/access.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc/sandbox.h"

/* From <linux/openat2.h>, which older distributions lack. */
enum {
    OPENAT2 = 437,
    NO_MAGIC_LINKS = 0x02,
    IN_ROOT = 0x10,
};

struct access access_for(uid_t uid, gid_t gid, int pid, const char *root)
{
    char path[32];
    struct stat status;

    snprintf(path, sizeof(path), "/proc/%d", pid);
    if (pid > 0 && uid != 0 && uid != geteuid() && (stat(path, &status) || status.st_uid != uid))
        return (struct access){uid, gid, 0, ""};
    return (struct access){uid, gid, pid > 0 ? pid : 0, root ? root : ""};
}

size_t access_path_length(const char *path)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(path), suffix = sizeof(deleted) - 1;

    return length > suffix && !strcmp(path + length - suffix, deleted) ? length - suffix : length;
}

/* Absolute symbolic links stay within `root`, on Linux 5.6 and later. */
static int open_under(int root, const char *path, int flags)
{
    uint64_t how[] = {flags | O_CLOEXEC, 0, IN_ROOT | NO_MAGIC_LINKS};
    long fd = sandbox_syscall(OPENAT2, root, (long)path, (long)how, sizeof(how), 0);

    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        fd = openat(root, path + strspn(path, "/"), flags | O_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

/* Takes an O_PATH descriptor, which opened nothing: a FIFO would block, a device might act. */
static int open_if_regular(int found, struct stat *status)
{
    char link[40];
    int fd = -EINVAL;

    if (found < 0)
        return found;
    snprintf(link, sizeof(link), "/proc/self/fd/%d", found);
    /* Files of /proc look regular and can block too, but have no size. */
    /* Not fstat, whose times libfaketime shifts. */
    if (fstatat(found, "", status, AT_EMPTY_PATH) == 0 && S_ISREG(status->st_mode) &&
        status->st_size > 0) {
        fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        fd = fd >= 0 ? fd : errno == ENOENT ? -ENOSYS : -errno;
    }
    close(found);
    return fd;
}

int access_open(const struct access *access, const char *path, struct stat *status)
{
    struct impersonation as_owner;
    int fd = -EACCES;

    if (path[0] != '/')
        return -ENOENT;

    int root = open(access->root[0] ? access->root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (root < 0)
        return -errno;
    if (impersonation_begin(&as_owner, access))
        fd = open_if_regular(open_under(root, path, O_PATH), status);
    /* Without /proc the path must be followed again, and might by now lead elsewhere. */
    if (fd == -ENOSYS && access->uid == geteuid())
        fd = open_under(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    impersonation_end(&as_owner);
    close(root);
    return fd;
}

/* The kernel shows a link's target from the reader's root, and so perhaps with a prefix. */
static bool leads_to(int directory, const char *link, const char *path)
{
    char target[PATH_MAX];
    ssize_t bytes = readlinkat(directory, link, target, sizeof(target) - 1);

    target[bytes > 0 ? bytes : 0] = '\0';

    size_t length = access_path_length(target), wanted = strlen(path);

    return length >= wanted && memcmp(target + length - wanted, path, wanted) == 0;
}

/* Only a privileged reader may follow the links in map_files. */
static int find_mapped(int pid, const char *path)
{
    char name[48];
    int found = -ENOENT;

    snprintf(name, sizeof(name), "/proc/%d/exe", pid);
    if (leads_to(AT_FDCWD, name, path))
        return (found = open(name, O_PATH | O_CLOEXEC)) < 0 ? -errno : found;

    snprintf(name, sizeof(name), "/proc/%d/map_files", pid);

    DIR *mappings = opendir(name);

    for (struct dirent *entry; mappings && found == -ENOENT && (entry = readdir(mappings));) {
        if (leads_to(dirfd(mappings), entry->d_name, path) &&
            (found = openat(dirfd(mappings), entry->d_name, O_PATH | O_CLOEXEC)) < 0)
            found = -errno;
    }
    if (mappings)
        closedir(mappings);
    return found;
}

int access_open_mapped(const struct access *access, const char *path, struct stat *status)
{
    struct impersonation as_owner;
    int found = access->pid && path[0] == '/' ? find_mapped(access->pid, path) : -ENOENT;
    int fd = -EACCES;

    if (found < 0)
        return found;
    if (impersonation_begin(&as_owner, access))
        fd = open_if_regular(found, status);
    else
        close(found);
    impersonation_end(&as_owner);
    return fd;
}
