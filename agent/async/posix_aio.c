/*
 * glibc serves POSIX aio with threads of its own, whose reads and writes pass by the wrappers. A
 * completion is seen when the program asks about its control block, or has waited for it.
 */
#include "async/posix_aio.h"

#include <aio.h>
#include <errno.h>
#include <signal.h>

#include "async/completions.h"
#include "async/submissions.h"
#include "async/wait.h"
#include "async/watch.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/next.h"

static struct queue queue;

/* Handlers of completion signals ask for results, and must not find the lock taken. */
static bool notifies_by_signal;

struct hold {
    bool masked;
    uint64_t mask;
};

static void release(const struct hold *hold, bool locked)
{
    if (locked)
        queue_unlock(&queue);
    if (hold->masked)
        kernel(SYS_rt_sigprocmask, SIG_SETMASK, &hold->mask, NULL, sizeof(hold->mask));
}

static bool take(struct hold *hold)
{
    const uint64_t all = UINT64_MAX;

    if (!agent_active())
        return false;
    hold->masked = rprof_load(&notifies_by_signal) &&
                   kernel(SYS_rt_sigprocmask, SIG_BLOCK, &all, &hold->mask, sizeof(all)) == 0;
    if (queue_lock(&queue))
        return true;
    release(hold, false);
    return false;
}

static void note_notification(const struct sigevent *event)
{
    if (event && event->sigev_notify == SIGEV_SIGNAL && event->sigev_signo)
        rprof_store(&notifies_by_signal, true);
}

/* The queue is locked. */
static void collect(const struct aiocb *block)
{
    int error = block ? rprof_acquire(&block->__error_code) : EINPROGRESS;
    struct request *request =
        error != EINPROGRESS ? requests_match(&queue.requests, (uintptr_t)block, 0) : NULL;

    if (request)
        completion_finish(&queue, request, error ? -error : block->__return_value, clock_now());
}

static void collect_all(const struct aiocb *const blocks[], int count)
{
    struct hold hold;

    if (!rprof_load(&queue.requests.count) || !take(&hold))
        return;
    for (int i = 0; i < count; i++)
        collect(blocks[i]);
    release(&hold, true);
}

static enum rprof_op op_of(const struct aiocb *block)
{
    if (block->aio_lio_opcode != LIO_READ && block->aio_lio_opcode != LIO_WRITE)
        return RPROF_OP_NONE;
    return block->aio_lio_opcode == LIO_READ ? RPROF_OP_READ : RPROF_OP_WRITE;
}

static void note_request(struct batch *batch, const struct aiocb *block, enum rprof_op op)
{
    struct request *request = requests_match(&queue.requests, (uintptr_t)block, 0);

    /* The block is in use again, and its last result may have been wiped: it stays unfinished. */
    if (request)
        queue_retire(&queue, request);
    request = queue_new_request(&queue, (uintptr_t)block, clock_now());
    if (!request)
        return;
    request->op = op;

    uint64_t *end = request_on_descriptor(request, block->aio_fildes);

    if (request_moves_data(request))
        request_place(request, end, block->aio_offset, block->aio_nbytes);
    batch_add(batch, &queue, request);
}

/* With RPROF_OP_NONE, each block says what it is for. */
static void note_requests(struct aiocb *const blocks[], int count, enum rprof_op op)
{
    struct batch batch = {0};
    struct hold hold;

    for (int i = 0; i < count; i++)
        note_notification(blocks[i] ? &blocks[i]->aio_sigevent : NULL);
    if (!take(&hold))
        return;
    if (!queue.in_use)
        tally_queue(RPROF_VIA_POSIX_AIO, 0);
    queue.in_use = true;
    queue.interface = RPROF_VIA_POSIX_AIO;
    rprof_store(&rings_exist, true);
    for (int i = 0; i < count; i++) {
        if (blocks[i] && (op || op_of(blocks[i])))
            note_request(&batch, blocks[i], op ?: op_of(blocks[i]));
    }
    batch_count(&batch, RPROF_VIA_POSIX_AIO, queue.in_flight);
    release(&hold, true);
}

static int submitted(const struct aiocb *block, int result)
{
    struct hold hold;

    if (result == 0 || !take(&hold))
        return result;

    struct request *request = requests_match(&queue.requests, (uintptr_t)block, 0);

    if (request)
        completion_finish(&queue, request, -errno, clock_now());
    release(&hold, true);
    return result;
}

EXPORT int aio_read(struct aiocb *block)
{
    note_requests(&block, 1, RPROF_OP_READ);
    return submitted(block, NEXT(aio_read)(block));
}

EXPORT int aio_write(struct aiocb *block)
{
    note_requests(&block, 1, RPROF_OP_WRITE);
    return submitted(block, NEXT(aio_write)(block));
}

EXPORT int aio_fsync(int how, struct aiocb *block)
{
    note_requests(&block, 1, RPROF_OP_SYNC);
    return submitted(block, NEXT(aio_fsync)(how, block));
}

EXPORT int lio_listio(int mode, struct aiocb *const blocks[], int count, struct sigevent *event)
{
    struct queue_wait wait;

    if (mode != LIO_WAIT && mode != LIO_NOWAIT)
        return NEXT(lio_listio)(mode, blocks, count, event);
    if (mode == LIO_NOWAIT)
        note_notification(event);
    note_requests(blocks, count, RPROF_OP_NONE);
    /* Once it has notified the program, the blocks may be freed at any moment. */
    if (mode == LIO_NOWAIT)
        return NEXT(lio_listio)(mode, blocks, count, event);
    wait_begin(&wait, RPROF_VIA_POSIX_AIO, &queue, CALLER, agent_active() ? clock_now() : 0);

    int result = NEXT(lio_listio)(mode, blocks, count, event);

    if (wait_end(&wait)) {
        collect_all((const struct aiocb *const *)blocks, count);
        wait_sample(&wait, &queue);
    }
    return result;
}

EXPORT int aio_suspend(const struct aiocb *const blocks[], int count,
                       const struct timespec *timeout)
{
    struct queue_wait wait;

    wait_begin(&wait, RPROF_VIA_POSIX_AIO, &queue, CALLER, agent_active() ? clock_now() : 0);

    int result = NEXT(aio_suspend)(blocks, count, timeout);

    if (wait_end(&wait)) {
        collect_all(blocks, result == 0 ? count : 0);
        wait_sample(&wait, &queue);
    }
    return result;
}

EXPORT int aio_error(const struct aiocb *block)
{
    int error = NEXT(aio_error)(block);

    if (error != EINPROGRESS)
        collect_all(&block, 1);
    return error;
}

EXPORT ssize_t aio_return(struct aiocb *block)
{
    collect_all((const struct aiocb *const *)&block, 1);
    return NEXT(aio_return)(block);
}

/* On a 64-bit machine these are the same functions. */
EXPORT int aio_read64(struct aiocb64 *) __attribute__((alias("aio_read")));
EXPORT int aio_write64(struct aiocb64 *) __attribute__((alias("aio_write")));
EXPORT int aio_fsync64(int, struct aiocb64 *) __attribute__((alias("aio_fsync")));
EXPORT int lio_listio64(int, struct aiocb64 *const[], int, struct sigevent *)
    __attribute__((alias("lio_listio")));
EXPORT int aio_suspend64(const struct aiocb64 *const[], int, const struct timespec *)
    __attribute__((alias("aio_suspend")));
EXPORT int aio_error64(const struct aiocb64 *) __attribute__((alias("aio_error")));
EXPORT ssize_t aio_return64(struct aiocb64 *) __attribute__((alias("aio_return")));

void posix_aio_forked(void)
{
    if (!queue.in_use)
        return;
    queue_inherit(&queue);
    queue.in_use = false;
}
