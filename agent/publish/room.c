#include "publish/room.h"

#include <errno.h>

#include "platform/clock.h"
#include "platform/nanoseconds.h"
#include "publish/extents.h"
#include "publish/gaps.h"
#include "publish/share.h"
#include "rprof/seqlock.h"

enum {
    FIRST_BYTES = 4 * 1024,
    LARGEST_STEP_BYTES = 256 * 1024,
    ASK_AGAIN_NS = SECOND_NS,
};

#define CONSEQUENCE "totals are exact, but later files and stacks have no rows of their own. "

static struct gap at_cap = {
    .id = "segment-full",
    .message = "The segment reached its size limit: " CONSEQUENCE
               "Raise --max-size, and ulimit -f if it is set.",
};
static struct gap over_share = {
    .id = "segment-full",
    .message = "Your segments take an eighth of their file system, and the rest is left to the "
               "program: " CONSEQUENCE "Run ais-stats --clean, or give --dir a larger one.",
};
static struct gap no_space = {
    .id = "segment-full",
    .message = "The segment's file system is full: " CONSEQUENCE
               "Free some space, or give --dir another directory.",
};
static struct gap no_addresses = {
    .id = "segment-full",
    .message = "The segment could not be mapped any further: " CONSEQUENCE
               "Raise ulimit -v, or ulimit -l if the program locks its memory.",
};

/* Why the limit is below the cap. */
static struct gap *obstacle;

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t whole_pages(uint64_t bytes)
{
    return (bytes + page_bytes() - 1) & -(uint64_t)page_bytes();
}

/* How much of `bytes` a need may fill. */
static uint64_t part_for(enum need need, uint64_t bytes)
{
    static const uint8_t thirty_seconds[] = {
        [NEED_DETAIL] = 8, [NEED_ROW] = 28, [NEED_SUMMARY] = 30, [NEED_ESSENTIAL] = 32};

    return bytes / 32 * thirty_seconds[need];
}

int room_begin(void)
{
    uint32_t bytes = smaller(whole_pages(FIRST_BYTES), segment.limit_bytes);

    return share_allows(0, bytes) ? extents_commit(bytes) : -EDQUOT;
}

static void grow(uint64_t needed)
{
    uint32_t committed = rprof_acquire(&segment.committed_bytes);
    uint64_t step = smaller(smaller(committed / 4, LARGEST_STEP_BYTES), segment.share_bytes / 64);
    uint32_t wanted = smaller(whole_pages(needed + step), rprof_load(&segment.limit_bytes));

    if (wanted <= committed)
        return;

    int error = share_allows(committed, wanted) ? extents_commit(wanted) : -EDQUOT;

    if (!error)
        return;
    rprof_store(&obstacle, error == -EDQUOT   ? &over_share
                           : error == -ENOSPC ? &no_space
                                              : &no_addresses);
    rprof_store(&segment.limit_bytes, rprof_load(&segment.committed_bytes));
    rprof_store(&segment.ask_again_ns, clock_now() + ASK_AGAIN_NS);
}

/* The file system may have room again. */
static void forget_old_refusal(void)
{
    uint64_t due_ns = rprof_load(&segment.ask_again_ns);

    if (due_ns && clock_now() >= due_ns) {
        rprof_store(&segment.ask_again_ns, 0);
        rprof_store(&segment.limit_bytes, segment.header->cap_bytes);
    }
}

static bool within_limit(uint64_t end, enum need need)
{
    uint64_t limit = rprof_load(&segment.limit_bytes);

    /* A segment cannot expect more than a part of a small file system. */
    if (need == NEED_DETAIL)
        limit = smaller(limit, segment.share_bytes / 2);
    return end <= part_for(need, limit);
}

bool segment_has_room(enum need need)
{
    return segment.header && within_limit(rprof_load(&segment.header->used_bytes), need);
}

bool room_reach(uint64_t end, enum need need)
{
    /* Growing early keeps a reserve for what is essential, should the file system say no. */
    uint64_t with_reserve = need == NEED_ESSENTIAL ? end : end + end / 7;

    forget_old_refusal();
    if (within_limit(end, need) && with_reserve > rprof_acquire(&segment.committed_bytes))
        grow(with_reserve);
    if (within_limit(end, need) && end <= rprof_acquire(&segment.committed_bytes))
        return true;
    if (need == NEED_ROW || need == NEED_SUMMARY)
        gap_note(rprof_load(&segment.ask_again_ns) ? rprof_load(&obstacle) : &at_cap);
    return false;
}
