/*
 * A context's id is the address of its ring of completions, which the kernel maps into the program.
 * Reading that ring finds them however the program reaps them, or if it never does.
 */
#include "async/libaio.h"

#include <errno.h>
#include <linux/aio_abi.h>

#include "async/completions.h"
#include "async/peek.h"
#include "async/submissions.h"
#include "async/wait.h"
#include "calls/claim.h"
#include "platform/clock.h"
#include "platform/kernel.h"

#define EVENT_RING_MAGIC 0xa10a10a1

/* No header declares it, but programs that reap by themselves have made it an interface. */
struct event_ring {
    uint32_t id;
    uint32_t entries;
    uint32_t head;
    uint32_t tail;
    uint32_t magic;
    uint32_t compatible_features;
    uint32_t incompatible_features;
    uint32_t header_bytes;
    struct io_event events[];
};

struct context {
    struct queue queue;            /* its key is the id */
    const struct event_ring *ring; /* NULL if the kernel, such as gVisor, keeps none */
    uint32_t entries;
    uint32_t seen;
};

static struct registry contexts;

static void note_setup(aio_context_t id, unsigned entries)
{
    const struct event_ring *ring = (const struct event_ring *)id;
    struct context *context =
        (struct context *)registry_claim(&contexts, sizeof(*context), RPROF_VIA_LIBAIO);

    if (!context)
        return;
    context->ring = page_is_readable((uintptr_t)ring) && ring->magic == EVENT_RING_MAGIC &&
                            !ring->incompatible_features && ring->header_bytes == sizeof(*ring)
                        ? ring
                        : NULL;
    context->entries = context->ring ? ring->entries : 0;
    context->seen = 0;
    rprof_store(&context->queue.key, id);
    queue_unlock(&context->queue);
    tally_queue(RPROF_VIA_LIBAIO, entries);
}

/* The kernel copies a block, so a program may submit one many times over, with different data. */
static uint64_t key_of(uint64_t block, uint64_t data)
{
    return block + data * 0xff51afd7ed558ccd;
}

/* Those from `position` up to `end`, in a ring of `entries`. */
ALWAYS_INLINE void note_events(struct queue *queue, const struct io_event *events,
                               uint32_t position, uint32_t end, uint32_t entries, uint64_t now_ns)
{
    struct run run = {0};

    for (; position != end; position = position + 1 == entries ? 0 : position + 1) {
        const struct io_event *event = &events[position];
        int64_t result = event->res;
        struct request *request =
            requests_match(&queue->requests, key_of(event->obj, event->data), result);

        if (likely(request))
            run_add(&run, queue, request, result, now_ns);
    }
    run_end(&run, queue, now_ns);
}

static bool has_news(const struct context *context)
{
    return context->ring && rprof_load(&context->ring->tail) != rprof_load(&context->seen);
}

/* The ring has room for all that can be in flight, and every submission begins with a look. */
static void catch_up(struct context *context, uint64_t now_ns)
{
    uint32_t tail = context->ring ? rprof_acquire(&context->ring->tail) : 0;
    uint32_t seen = context->seen;

    if (unlikely(!context->ring || tail >= context->entries))
        return;
    rprof_store(&context->seen, tail);
    note_events(&context->queue, context->ring->events, seen, tail, context->entries, now_ns);
}

static uint32_t unreaped(const struct context *context)
{
    uint32_t head = context->ring ? rprof_load(&context->ring->head) : 0;

    return context->seen >= head ? context->seen - head : context->seen + context->entries - head;
}

static void describe(const struct iocb *block, struct request *request)
{
    unsigned opcode = block->aio_lio_opcode;
    bool vectored = opcode == IOCB_CMD_PREADV || opcode == IOCB_CMD_PWRITEV;

    if (opcode == IOCB_CMD_PREAD || opcode == IOCB_CMD_PREADV)
        request->op = RPROF_OP_READ;
    else if (opcode == IOCB_CMD_PWRITE || opcode == IOCB_CMD_PWRITEV)
        request->op = RPROF_OP_WRITE;
    else if (opcode == IOCB_CMD_FSYNC || opcode == IOCB_CMD_FDSYNC)
        request->op = RPROF_OP_SYNC;
    else
        return;

    uint64_t *end = request_on_descriptor(request, (int)block->aio_fildes);

    if (request_moves_data(request))
        request_place(request, end, block->aio_offset,
                      vectored ? peek_vector_bytes(block->aio_buf, block->aio_nbytes)
                               : block->aio_nbytes);
}

/*
 * Requests are noted before the call, since another thread may reap and free them before it
 * returns. Returns how many were.
 */
static long note_requests(struct context *context, struct batch *batch, struct iocb **blocks,
                          long count, uint64_t now_ns)
{
    long noted = 0;

    for (; noted < count && peek_readable(&blocks[noted], sizeof(uintptr_t)) &&
           peek_readable(blocks[noted], sizeof(struct iocb));
         noted++) {
        const struct iocb *block = blocks[noted];
        struct request *request =
            queue_new_request(&context->queue, key_of((uintptr_t)block, block->aio_data), now_ns);

        if (likely(request)) {
            describe(block, request);
            batch_add(batch, &context->queue, request);
        }
    }
    return noted;
}

/* The kernel stops at the first request that it refuses. If that is the first, `result` is why. */
static void withdraw_refused(struct context *context, struct batch *batch, struct iocb **blocks,
                             long noted, long result, uint64_t now_ns)
{
    for (long i = result > 0 ? result : 0; i < noted; i++) {
        struct request *request = requests_match(
            &context->queue.requests, key_of((uintptr_t)blocks[i], blocks[i]->aio_data), 0);

        if (request && i == 0 && result != -EAGAIN)
            completion_finish(&context->queue, request, result, now_ns);
        else if (request)
            batch_withdraw(batch, &context->queue, request);
    }
}

static long submit(struct context *context, const struct system_call *call)
{
    struct iocb **blocks = (struct iocb **)call->arguments[2];
    struct batch batch = {0};
    struct queue_wait wait;
    uint64_t now_ns = clock_now();

    if (!queue_lock(&context->queue)) {
        long accepted = system_call_make(call);

        if (accepted > 0 && agent_active())
            tally_unobserved(RPROF_VIA_LIBAIO, accepted);
        return accepted;
    }
    if (has_news(context))
        catch_up(context, now_ns);

    long noted = note_requests(context, &batch, blocks, call->arguments[1], now_ns);
    uint32_t others = context->queue.in_flight + unreaped(context) - batch.requests;

    queue_unlock(&context->queue);
    wait_begin(&wait, RPROF_VIA_LIBAIO, &context->queue, call->caller, now_ns);

    long result = system_call_make(call);

    now_ns = wait_end(&wait);
    if (!now_ns)
        return result;
    if ((result < noted || has_news(context)) && queue_lock(&context->queue)) {
        withdraw_refused(context, &batch, blocks, noted, result, now_ns);
        catch_up(context, now_ns);
        queue_unlock(&context->queue);
    }
    batch_count(&batch, RPROF_VIA_LIBAIO, others + batch.requests);
    wait_sample(&wait, &context->queue);
    return result;
}

static long get_events(struct context *context, const struct system_call *call)
{
    const struct io_event *events = (const struct io_event *)call->arguments[3];
    struct queue_wait wait;

    wait_begin(&wait, RPROF_VIA_LIBAIO, &context->queue, call->caller, clock_now());

    long result = system_call_make(call);
    uint64_t now_ns = wait_end(&wait);

    if (!now_ns)
        return result;
    /* Another thread may have destroyed the context to end this wait. */
    if (result > 0 && context->queue.key == (uintptr_t)call->arguments[0] &&
        (!context->ring || has_news(context)) && queue_lock(&context->queue)) {
        if (context->ring)
            catch_up(context, now_ns);
        else
            note_events(&context->queue, events, 0, result, UINT32_MAX, now_ns);
        queue_unlock(&context->queue);
    }
    wait_sample(&wait, &context->queue);
    return result;
}

/* The context is locked. Nothing says that the program has left its ring mapped. */
static void look_unasked(struct context *context)
{
    if (context->queue.requests.count && context->ring &&
        page_is_readable((uintptr_t)context->ring) && context->ring->magic == EVENT_RING_MAGIC)
        catch_up(context, clock_now());
}

long libaio_syscall(const struct system_call *call)
{
    if (claim_covers_code(call->caller))
        return system_call_make(call);
    if (call->number == SYS_io_setup) {
        long result = system_call_make(call);

        if (result == 0 && agent_active())
            note_setup(*(const aio_context_t *)call->arguments[1], call->arguments[0]);
        return result;
    }

    struct queue *queue =
        agent_active() && call->arguments[0] ? registry_find(&contexts, call->arguments[0]) : NULL;
    struct context *context = (struct context *)queue;

    if (!context)
        return system_call_make(call);
    if (call->number != SYS_io_destroy)
        return call->number == SYS_io_submit ? submit(context, call) : get_events(context, call);
    if (queue_lock(queue)) {
        look_unasked(context);
        context->ring = NULL;
        registry_release(queue);
    }
    return system_call_make(call);
}

static void look_at_all(bool (*lock)(struct queue *queue))
{
    for (struct queue *queue = rprof_acquire(&contexts.first); queue; queue = queue->next) {
        if (rprof_load(&queue->requests.count) && lock(queue)) {
            look_unasked((struct context *)queue);
            queue_unlock(queue);
        }
    }
}

void libaio_tick(void)
{
    look_at_all(queue_try_lock);
}

void libaio_image_ends(void)
{
    look_at_all(queue_lock);
}

/* A child has none of its parent's contexts. */
void libaio_forked(void)
{
    for (struct queue *queue = contexts.first; queue; queue = queue->next) {
        queue_inherit(queue);
        registry_release(queue);
    }
}
