#include "calls/epoll_sets.h"

enum {
    FOLLOWED_SETS = 1024, /* by descriptor */
    REMEMBERED_MEMBERS = 4096,
};

/* A member that is closed leaves its set unseen, so `count` may be too high but never too low. */
struct set {
    bool followed;
    int32_t count;
    uint64_t members; /* the exclusive or of their identities: with one member, its identity */
};

static BULK struct set sets[FOLLOWED_SETS];

/* By a hash of the set and the data: that hash, above the descriptor plus one. The latest wins. */
static BULK uint64_t members_by_data[REMEMBERED_MEMBERS];

/* Some set has been changed through a duplicate, or through io_uring. */
static bool counts_are_wrong;

static struct set *followed_set(int set_fd)
{
    return (unsigned)set_fd < FOLLOWED_SETS && rprof_load(&sets[set_fd].followed) &&
                   !rprof_load(&counts_are_wrong)
               ? &sets[set_fd]
               : NULL;
}

static uint64_t identity_of(int fd, const struct descriptor *entry)
{
    return (entry ? entry->inode << 32 : 0) | (uint32_t)fd;
}

static uint32_t hash_of(int set_fd, uint64_t data)
{
    return hash_word(data ^ (uint64_t)set_fd << 48);
}

void epoll_set_made(int set_fd)
{
    if ((unsigned)set_fd < FOLLOWED_SETS)
        sets[set_fd] = (struct set){.followed = true};
}

void epoll_set_changed(int set_fd, int operation, int fd, const struct epoll_event *event)
{
    struct set *set = followed_set(set_fd);

    if (operation != EPOLL_CTL_DEL) {
        uint32_t hash = hash_of(set_fd, event->data.u64);

        rprof_store(&members_by_data[hash % REMEMBERED_MEMBERS],
                    (uint64_t)hash << 32 | ((uint32_t)fd + 1));
    }
    if (operation == EPOLL_CTL_MOD)
        return;
    if (set) {
        rprof_add_shared(&set->count, operation == EPOLL_CTL_ADD ? 1 : -1);
        __atomic_fetch_xor(&set->members, identity_of(fd, descriptor_find(fd)), __ATOMIC_RELAXED);
    } else if (set_fd < FOLLOWED_SETS && !rprof_load(&counts_are_wrong)) {
        rprof_store(&counts_are_wrong, true);
    }
}

void epoll_set_delivered(int set_fd, int events)
{
    const struct set *set = followed_set(set_fd);

    /* Unless another thread has just taken members out, which costs only some detail. */
    if (set && events > rprof_load(&set->count))
        rprof_store(&counts_are_wrong, true);
}

bool epoll_set_is_empty(int set_fd)
{
    const struct set *set = followed_set(set_fd);

    return set && rprof_load(&set->count) == 0;
}

const struct descriptor *epoll_set_sole_member(int set_fd)
{
    const struct set *set = followed_set(set_fd);

    if (!set || rprof_load(&set->count) != 1)
        return NULL;

    uint64_t identity = rprof_load(&set->members);
    const struct descriptor *entry = descriptor_find((int)identity);

    return entry && identity_of(entry->fd, entry) == identity ? entry : NULL;
}

int epoll_set_member(int set_fd, uint64_t data)
{
    uint32_t hash = hash_of(set_fd, data);
    uint64_t member = rprof_load(&members_by_data[hash % REMEMBERED_MEMBERS]);

    return member >> 32 == hash ? (int)(uint32_t)member - 1 : -1;
}
