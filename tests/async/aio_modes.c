/* Uses libaio and POSIX aio on the files "a" and "b". */
#include <aio.h>
#include <libaio.h>
#include <signal.h>
#include <stdint.h>

#include "ledger.h"

enum {
    DEPTH = 8,
    ROUNDS = 100,
};

static char buffers[DEPTH][BLOCK];
static io_context_t context;
static struct iocb blocks[DEPTH], *pointers[DEPTH];

static void prepare_batch(int round)
{
    static struct iovec parts[] = {{buffers[0], 100}, {buffers[1], 200}};
    static int a, b;

    if (!context) {
        if (io_setup(DEPTH, &context) != 0)
            exit(UNSUPPORTED);
        a = open_file("a");
        b = open_file("b");
    }
    for (int i = 0; i < DEPTH; i++) {
        off_t offset = block_offset(round * DEPTH + i);

        pointers[i] = &blocks[i];
        if (i < 5)
            io_prep_pread(&blocks[i], a, buffers[i], BLOCK, offset);
        else if (i == 5)
            io_prep_preadv(&blocks[i], a, parts, 2, offset);
        else
            io_prep_pwrite(&blocks[i], b, buffers[i], 700 + round, offset);
        blocks[i].data = i <= 5 ? account("read", "a") : account("write", "b");
    }
}

static void reap(int count)
{
    struct io_event events[DEPTH];

    CHECK(io_getevents(context, count, count, events, NULL) == count);
    for (int i = 0; i < count; i++)
        enter_result(events[i].data, (long)events[i].res);
}

static void libaio(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        prepare_batch(round);
        CHECK(io_submit(context, DEPTH, pointers) == DEPTH);
        reap(DEPTH);
    }
    io_prep_fdsync(&blocks[0], blocks[DEPTH - 1].aio_fildes);
    blocks[0].data = account("sync", "b");
    CHECK(io_submit(context, 1, pointers) == 1);
    reap(1);
    CHECK(io_destroy(context) == 0);
}

/* As fio's userspace_reap does. The words are the ring's length, head and tail. */
static void libaio_reaping_itself(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        prepare_batch(round);
        CHECK(io_submit(context, DEPTH, pointers) == DEPTH);

        volatile uint32_t *words = (uint32_t *)context;
        const struct io_event *events = (struct io_event *)context + 1;

        for (int i = 0; i < DEPTH; i++, words[2] = (words[2] + 1) % words[1]) {
            while (words[2] == words[3])
                ;
            enter_result(events[words[2]].data, (long)events[words[2]].res);
        }
    }
}

static void libaio_refused(void)
{
    struct iocb **volatile bad = (struct iocb **)8;

    prepare_batch(0);
    CHECK(io_submit(context, 1, bad) == -EFAULT);
    pointers[3] = (struct iocb *)8;
    CHECK(io_submit(context, DEPTH, pointers) == 3);
    reap(3);
    prepare_batch(1);
    blocks[2].u.c.offset = -1;
    CHECK(io_submit(context, DEPTH, pointers) == 2);
    reap(2);
    enter_result(account("read", "a"), io_submit(context, DEPTH - 2, pointers + 2));
    CHECK(account("read", "a")->errors == 1);
}

/* The kernel copies a block, so one can stand for all that are in flight. */
static void libaio_with_one_block(void)
{
    int a = open_file("a"), direct = open("b", O_RDONLY | O_DIRECT);
    struct iocb *block = blocks;
    void *aligned = aligned_alloc(BLOCK, BLOCK);

    if (direct < 0 || io_setup(DEPTH, &context) != 0)
        exit(UNSUPPORTED);
    for (int i = 0; i < ROUNDS * DEPTH; i++) {
        io_prep_pread(block, i % 2 ? a : direct, aligned, BLOCK, block_offset(i));
        block->data = account("read", i % 2 ? "a" : "b");
        CHECK(io_submit(context, 1, &block) == 1);
        if (i % DEPTH == DEPTH - 1)
            reap(DEPTH);
    }
    free(aligned);
}

static struct aiocb controls[DEPTH], *list[DEPTH];
static struct account *owners[DEPTH];

static void prepare_controls(int round)
{
    static int fds[2];

    if (!round)
        fds[0] = open_file("a"), fds[1] = open_file("b");
    for (int i = 0; i < DEPTH; i++) {
        bool writes = i % 3 == 0;

        controls[i] = (struct aiocb){.aio_fildes = fds[writes],
                                     .aio_lio_opcode = writes ? LIO_WRITE : LIO_READ,
                                     .aio_buf = buffers[i],
                                     .aio_nbytes = writes ? 333 : BLOCK,
                                     .aio_offset = block_offset(round * DEPTH + i),
                                     .aio_sigevent.sigev_notify = SIGEV_NONE};
        list[i] = &controls[i];
        owners[i] = writes ? account("write", "b") : account("read", "a");
    }
}

static void start(struct aiocb *control)
{
    CHECK((control->aio_lio_opcode == LIO_READ ? aio_read(control) : aio_write(control)) == 0);
}

static void finish(int i)
{
    while (aio_error(&controls[i]) == EINPROGRESS)
        aio_suspend((const struct aiocb **)&list[i], 1, NULL);
    enter_result(owners[i], aio_return(&controls[i]));
}

static void posix(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        prepare_controls(round);
        for (int i = 0; i < DEPTH; i++)
            start(&controls[i]);
        for (int i = 0; i < DEPTH; i++)
            finish(i);
    }
    owners[0] = account("sync", "b");
    CHECK(aio_fsync(O_DSYNC, &controls[0]) == 0);
    finish(0);
    controls[1].aio_offset = -5;
    start(&controls[1]);
    finish(1);
}

static void posix_lists(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        prepare_controls(round);
        CHECK(lio_listio(round % 2 ? LIO_WAIT : LIO_NOWAIT, list, DEPTH, NULL) == 0);
        for (int i = 0; i < DEPTH; i++)
            finish(i);
    }
}

static volatile sig_atomic_t notified;

static void on_completion(int number, siginfo_t *info, void *interrupted)
{
    int i = info->si_value.sival_int;

    (void)number, (void)interrupted;
    enter_result(owners[i], aio_return(&controls[i]));
    notified++;
}

static void posix_signals(void)
{
    struct sigaction action = {.sa_sigaction = on_completion, .sa_flags = SA_SIGINFO};

    sigaction(SIGRTMIN, &action, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        prepare_controls(round);
        for (int i = 0; i < DEPTH; i++) {
            controls[i].aio_sigevent = (struct sigevent){
                .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = i};
            start(&controls[i]);
        }
        while (notified < (round + 1) * DEPTH)
            usleep(50);
    }
}

static void posix_never_asking(void)
{
    prepare_controls(0);
    start(&controls[1]);
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {
        {"libaio", libaio},
        {"libaio-reaping-itself", libaio_reaping_itself},
        {"libaio-refused", libaio_refused},
        {"libaio-one-block", libaio_with_one_block},
        {"posix", posix},
        {"posix-lists", posix_lists},
        {"posix-signals", posix_signals},
        {"posix-never-asking", posix_never_asking},
        {0},
    };

    return run_mode(modes, count, arguments);
}
