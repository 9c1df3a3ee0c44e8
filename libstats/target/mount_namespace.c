#include "target/mount_namespace.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clocks.h"
#include "proc/proc.h"

#define MOUNTS_GOOD_FOR (2 * SECOND)

void namespace_init_own(struct mount_namespace *own)
{
    *own = (struct mount_namespace){.inode = proc_namespace(getpid(), "mnt")};
}

static int open_in_proc(int pid, const char *name, int flags)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

static struct mount_namespace *namespace_open(struct mount_namespace *own, int pid, uint64_t inode)
{
    struct mount_namespace *ns = calloc(1, sizeof(*ns));

    if (!ns)
        return own;
    ns->root_fd = open_in_proc(pid, "root", O_PATH | O_DIRECTORY);
    if (ns->root_fd < 0) {
        free(ns);
        return own;
    }
    ns->inode = inode;
    ns->fd = open_in_proc(pid, "ns/mnt", O_RDONLY);
    snprintf(ns->root, sizeof(ns->root), "/proc/self/fd/%d", ns->root_fd);
    namespace_mounts(ns, pid);
    ns->next = own->next;
    own->next = ns;
    return ns;
}

static struct mount_namespace *namespace_find(struct mount_namespace *own, int pid, uint64_t inode)
{
    if (!inode || inode == own->inode)
        return own;
    for (struct mount_namespace *ns = own->next; ns; ns = ns->next)
        if (ns->inode == inode)
            return ns;
    return namespace_open(own, pid, inode);
}

struct mount_namespace *namespace_acquire(struct mount_namespace *own, int pid)
{
    struct mount_namespace *ns = namespace_find(own, pid, pid ? proc_namespace(pid, "mnt") : 0);

    ns->users++;
    return ns;
}

void namespace_release(struct mount_namespace *own, struct mount_namespace *ns)
{
    if (--ns->users || ns == own)
        return;
    while (own->next != ns)
        own = own->next;
    own->next = ns->next;
    if (ns->fd >= 0)
        close(ns->fd);
    close(ns->root_fd);
    mounts_free(ns->mounts);
    free(ns);
}

struct mounts *namespace_mounts(struct mount_namespace *ns, int pid)
{
    uint64_t now = now_on(CLOCK_MONOTONIC);
    bool own = !ns->root[0];

    if ((!own && !pid) || (ns->mounts && now - ns->mounts_read_ns < MOUNTS_GOOD_FOR))
        return ns->mounts;
    struct mounts *mounts = mounts_read(own ? 0 : pid);
    if (mounts) {
        mounts_free(ns->mounts);
        ns->mounts = mounts;
        ns->mounts_read_ns = now;
    }
    return ns->mounts;
}
