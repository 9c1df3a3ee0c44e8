/* What the liburing workloads share: one ring, whose requests are entered in the ledger. */
#pragma once

#include <liburing.h>
#include <stdint.h>

#include "ledger.h"

enum {
    DEPTH = 16,
    ROUNDS = 50,
};

static struct io_uring ring;
static char buffers[DEPTH][BLOCK] __attribute__((aligned(BLOCK)));

/* user_data is an index here, so that no two requests in flight share one. */
static struct account *owners[4 * DEPTH];
static unsigned issued;

static inline void set_up(unsigned flags)
{
    int result = io_uring_queue_init(DEPTH, &ring, flags);

    if (result == -EINVAL || result == -EPERM || result == -ENOSYS)
        exit(UNSUPPORTED);
    CHECK(result == 0);
}

/* Call it after the entry is prepared. `owner` may be NULL. */
static inline void track(struct io_uring_sqe *sqe, struct account *owner)
{
    sqe->user_data = issued++ % (4 * DEPTH);
    owners[sqe->user_data] = owner;
}

static inline struct io_uring_sqe *next_sqe(void)
{
    struct io_uring_sqe *sqe;

    while (!(sqe = io_uring_get_sqe(&ring)))
        CHECK(io_uring_sqring_wait(&ring) >= 0);
    return sqe;
}

/* Returns the last result. */
static inline int reap(int count)
{
    int result = 0;

    for (struct io_uring_cqe *cqe; count > 0; count--) {
        CHECK(io_uring_wait_cqe(&ring, &cqe) == 0);
        result = cqe->res;
        if (owners[cqe->user_data] && !(cqe->flags & IORING_CQE_F_NOTIF))
            enter_result(owners[cqe->user_data], result);
        io_uring_cqe_seen(&ring, cqe);
    }
    return result;
}

static inline int complete(int count)
{
    CHECK(io_uring_submit(&ring) >= 0);
    return reap(count);
}

/* Reads of `a` and writes of `b`, a full ring at a time. */
static inline void read_and_write(int a, int b, unsigned flags)
{
    for (int i = 0; i < ROUNDS * DEPTH; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        if (i % 4)
            io_uring_prep_read(sqe, a, buffers[i % DEPTH], BLOCK, block_offset(i));
        else
            io_uring_prep_write(sqe, b, buffers[i % DEPTH], 1000 + i, block_offset(i));
        sqe->flags |= flags;
        track(sqe, i % 4 ? account("read", "a") : account("write", "b"));
        if (i % DEPTH == DEPTH - 1)
            complete(DEPTH);
    }
}

static inline void read_and_write_with(unsigned setup_flags)
{
    set_up(setup_flags);
    read_and_write(open_file("a"), open_file("b"), 0);
}
