#include "target/root.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clocks.h"
#include "proc/proc.h"

#define MOUNTS_GOOD_FOR (2 * SECOND)

void view_init_own(struct view *own)
{
    *own = (struct view){.namespace = proc_namespace(getpid(), "mnt")};
}

static int open_in_proc(int pid, const char *name, int flags)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

static struct view *view_open(struct view *own, int pid, uint64_t namespace)
{
    struct view *view = calloc(1, sizeof(*view));

    if (!view)
        return own;
    view->root_fd = open_in_proc(pid, "root", O_PATH | O_DIRECTORY);
    if (view->root_fd < 0) {
        free(view);
        return own;
    }
    view->namespace = namespace;
    view->namespace_fd = open_in_proc(pid, "ns/mnt", O_RDONLY);
    snprintf(view->root, sizeof(view->root), "/proc/self/fd/%d", view->root_fd);
    view_mounts(view, pid);
    view->next = own->next;
    own->next = view;
    return view;
}

static struct view *view_of_namespace(struct view *own, int pid, uint64_t namespace)
{
    if (!namespace || namespace == own->namespace)
        return own;
    for (struct view *view = own->next; view; view = view->next)
        if (view->namespace == namespace)
            return view;
    return view_open(own, pid, namespace);
}

struct view *view_acquire(struct view *own, int pid)
{
    struct view *view = view_of_namespace(own, pid, pid ? proc_namespace(pid, "mnt") : 0);

    view->users++;
    return view;
}

void view_release(struct view *own, struct view *view)
{
    if (--view->users || view == own)
        return;
    while (own->next != view)
        own = own->next;
    own->next = view->next;
    if (view->namespace_fd >= 0)
        close(view->namespace_fd);
    close(view->root_fd);
    mounts_free(view->mounts);
    free(view);
}

struct mounts *view_mounts(struct view *view, int pid)
{
    uint64_t now = now_on(CLOCK_MONOTONIC);
    bool own = !view->root[0];

    if ((!own && !pid) || (view->mounts && now - view->mounts_read_ns < MOUNTS_GOOD_FOR))
        return view->mounts;
    struct mounts *mounts = mounts_read(own ? 0 : pid);
    if (mounts) {
        mounts_free(view->mounts);
        view->mounts = mounts;
        view->mounts_read_ns = now;
    }
    return view->mounts;
}
