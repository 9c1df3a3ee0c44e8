#include "async/unseen.h"

#include <fcntl.h>
#include <string.h>

#include "async/tally.h"
#include "async/uring.h"
#include "calls/descriptors.h"
#include "platform/kernel.h"
#include "platform/text.h"

enum {
    SEARCHED_DESCRIPTORS = 64, /* a ring is set up early, and so has a low number */
    SEARCH_PERIOD = 256,       /* in ticks; until then, at every power of two */
    COUNT_PERIOD = 4,
};

struct unseen_ring {
    bool open;
    bool claimed;     /* its requests are counted by the wrappers of the library that made it */
    uint32_t counted; /* the head of its submission queue, when last read */
};

static struct {
    uint32_t ticks;
    bool busy;
    bool any;
    struct unseen_ring rings[SEARCHED_DESCRIPTORS];
} search;

static const char *proc_path(char path[static 40], const char *folder, int fd)
{
    struct text text = text_in(path, 40);

    text_add(&text, folder);
    text_add_number(&text, fd);
    return path;
}

bool descriptor_is_ring(int fd)
{
    static const char name[] = "anon_inode:[io_uring]";
    char path[40], target[sizeof(name)];

    return kernel(SYS_readlinkat, AT_FDCWD, proc_path(path, "/proc/self/fd/", fd), target,
                  sizeof(target)) == sizeof(name) - 1 &&
           memcmp(target, name, sizeof(name) - 1) == 0;
}

int descriptor_of_only_ring(void)
{
    int found = -1, count = 0;

    for (int fd = 0; fd < SEARCHED_DESCRIPTORS; fd++) {
        if (descriptor_is_ring(fd))
            found = fd, count++;
    }
    return count == 1 ? found : -1;
}

static bool is_unseen_ring(int fd)
{
    const struct descriptor *known = descriptor_known(fd);

    return (!known || known->kind == RPROF_KIND_OTHER) &&
           kernel(SYS_fcntl, fd, F_GETFD) == FD_CLOEXEC && descriptor_is_ring(fd) &&
           !uring_knows(fd);
}

/* Kernels before 5.16 do not give the count, nor do later ones while the ring is busy. */
static void count_requests(int fd, struct unseen_ring *ring)
{
    static const char label[] = "SqHead:\t";
    char path[40], text[192];
    long length = kernel_read_file(proc_path(path, "/proc/self/fdinfo/", fd), text, sizeof(text));
    const char *cursor = length > 0 ? strstr(text, label) : NULL;

    if (!cursor)
        return;
    cursor += sizeof(label) - 1;

    uint32_t head = text_parse_number(&cursor, 10);
    /* A head that went back is that of a new ring with the same number. */
    uint32_t added = (int32_t)(head - ring->counted) < 0 ? head : head - ring->counted;

    /* One without a request may be a ring that a wrapper is about to report. */
    if (added && added == head)
        tally_queue(RPROF_VIA_IO_URING, 0);
    if (added)
        tally_unobserved(RPROF_VIA_IO_URING, added);
    ring->counted = head;
}

static void look(bool for_new_ones)
{
    if (__atomic_exchange_n(&search.busy, true, __ATOMIC_ACQUIRE))
        return;
    search.any = false;
    for (int fd = 0; fd < SEARCHED_DESCRIPTORS; fd++) {
        struct unseen_ring *ring = &search.rings[fd];

        if (!ring->open && !for_new_ones)
            continue;
        if (!is_unseen_ring(fd)) {
            *ring = (struct unseen_ring){0};
            continue;
        }
        ring->open = search.any = true;
        if (!ring->claimed)
            count_requests(fd, ring);
    }
    rprof_release(&search.busy, false);
}

void unseen_claim(int fd)
{
    if (fd < SEARCHED_DESCRIPTORS)
        search.rings[fd] = (struct unseen_ring){.open = true, .claimed = true};
}

void unseen_tick(void)
{
    uint32_t ticks = rprof_add_shared(&search.ticks, 1) + 1;
    bool searches = ticks % SEARCH_PERIOD == 0 || (ticks < SEARCH_PERIOD && !(ticks & (ticks - 1)));

    if (searches || (rprof_load(&search.any) && ticks % COUNT_PERIOD == 0))
        look(searches);
}

void unseen_image_ends(void)
{
    /* A process that never ran for a tick is spared the search. */
    if (rprof_load(&search.ticks))
        look(true);
}

/* What the parent has counted of an inherited ring stays counted. */
void unseen_forked(void)
{
    if (search.ticks)
        search.ticks = search.busy = 0;
}
