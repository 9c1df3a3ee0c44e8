/*
 * What the agent adds to each cached 4 KiB read through io_uring and libaio, at depth 32. The bare
 * side is a second copy of each library, in a namespace that the agent is not loaded into.
 */
#include <dlfcn.h>
#include <err.h>
#include <libaio.h>
#include <liburing.h>
#include <stdio.h>
#include <stdlib.h>

#include "rounds.h"

enum {
    DEPTH = 32,
    BLOCK = 4096,
    READS = 64,
    ROUNDS = 4000,
};

struct side {
    struct io_uring ring;
    io_context_t context;
    __typeof__(&io_uring_submit) ring_submit;
    __typeof__(&io_submit) aio_submit;
    __typeof__(&io_getevents) aio_reap;
};

static struct side sides[2];
static char buffers[DEPTH][BLOCK] __attribute__((aligned(BLOCK)));
static int fd;

static void *symbol(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;

    if (!function)
        errx(1, "%s", dlerror());
    return function;
}

static void set_up(struct side *side, Lmid_t where)
{
    Dl_info aio_library;
    void *uring = dlmopen(where, "liburing.so.2", RTLD_NOW);
    void *aio =
        dladdr(io_submit, &aio_library) ? dlmopen(where, aio_library.dli_fname, RTLD_NOW) : NULL;
    __typeof__(&io_uring_queue_init) ring_init = symbol(uring, "io_uring_queue_init");
    __typeof__(&io_setup) aio_init = symbol(aio, "io_setup");

    side->ring_submit = symbol(uring, "io_uring_submit");
    side->aio_submit = symbol(aio, "io_submit");
    side->aio_reap = symbol(aio, "io_getevents");
    if (ring_init(DEPTH, &side->ring, 0) != 0 || aio_init(DEPTH, &side->context) != 0)
        errx(77, "io_uring or libaio is not allowed here");
}

static void read_with_uring(bool measured, size_t round, void *batch)
{
    struct side *side = &sides[measured];

    (void)round;
    for (unsigned i = 0; i < READS; i++) {
        struct io_uring_sqe *sqe = io_uring_get_sqe(&side->ring);

        io_uring_prep_read(sqe, fd, buffers[i % DEPTH], BLOCK, i * BLOCK);
        sqe->user_data = i;
        if ((i + 1) % *(unsigned *)batch == 0)
            side->ring_submit(&side->ring);
        if ((i + 1) % DEPTH)
            continue;
        if (io_uring_cq_ready(&side->ring) != DEPTH)
            errx(1, "a cached read did not complete at once");
        io_uring_cq_advance(&side->ring, DEPTH);
    }
}

static void read_with_libaio(bool measured, size_t round, void *batch)
{
    static struct iocb blocks[DEPTH], *pointers[DEPTH];
    static struct io_event events[DEPTH];
    const struct side *side = &sides[measured];
    unsigned count = *(unsigned *)batch;

    (void)round;
    for (unsigned i = 0; i < READS; i++) {
        unsigned slot = i % DEPTH;

        pointers[slot] = &blocks[slot];
        io_prep_pread(&blocks[slot], fd, buffers[slot], BLOCK, i * BLOCK);
        if ((i + 1) % count == 0)
            side->aio_submit(side->context, count, &pointers[slot + 1 - count]);
        if (slot == DEPTH - 1 && side->aio_reap(side->context, DEPTH, DEPTH, events, NULL) != DEPTH)
            errx(1, "a read did not complete");
    }
}

static void measure(const char *what, block_of_work *work, unsigned batch, const char *target)
{
    struct comparison result = compare(work, &batch, ROUNDS, READS);

    print_added(what, &result, target);
}

int main(void)
{
    FILE *file = tmpfile();

    need_agent();
    for (int i = 0; i < READS / DEPTH; i++) {
        if (!file || fwrite(buffers, sizeof(buffers), 1, file) != 1 || fflush(file) != 0)
            err(1, "cannot write a temporary file");
    }
    fd = fileno(file);
    set_up(&sides[false], LM_ID_NEWLM);
    set_up(&sides[true], LM_ID_BASE);
    measure("io_uring read, depth 32", read_with_uring, DEPTH, "at most 60 ns");
    measure("libaio read, depth 32", read_with_libaio, DEPTH, "at most 60 ns");
    measure("io_uring read, depth 32, a call for each", read_with_uring, 1, "at most 100 ns");
    measure("libaio read, depth 32, a call for each", read_with_libaio, 1, "at most 100 ns");
    return 0;
}
