/* Each buffer has a thread and a cursor of its own, so that a slow callback holds up no other. */
#include "service/buffer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/sized.h"
#include "service/context.h"
#include "service/frames.h"

enum {
    MOST_RECORDS = 1 << 24,
    BATCH_RECORDS = 128,
    BUSY_REST_MS = 2,
    IDLE_REST_MS = 10,
    PENDING_PAUSE_US = 500,
};

struct ais_buffer {
    struct ais_sampling *context;
    struct ais_buffer *next;
    struct ais_buffer_options options;
    size_t record_size; /* as the client knows it */
    struct worker pump;
    struct ring_cursor cursor; /* under the context's `reading` */

    pthread_mutex_t lock;
    uint32_t device;
    enum ais_status failure;
    uint64_t lost;
    size_t count;
    _Alignas(struct ais_record) char records[];
};

static __thread bool calling_back;

bool buffer_is_calling_back(void)
{
    return calling_back;
}

static void deliver(struct ais_buffer *buffer)
{
    if (!buffer->count && !buffer->lost)
        return;
    calling_back = true;
    buffer->options.callback((struct ais_record *)buffer->records, buffer->count, buffer->lost,
                             buffer->options.data);
    calling_back = false;
    buffer->count = 0;
    buffer->lost = 0;
}

static void store(struct ais_buffer *buffer, const struct rprof_record *record)
{
    if (buffer->count == buffer->options.capacity) {
        buffer->lost++;
        return;
    }

    struct ais_record stored = {
        .time_ns = record->time_ns + buffer->context->epoch_offset_ns,
        .weight_ns = record->weight_ns,
        .pc = record->pc,
        .stack = frames_find(buffer->context, record->stack),
        .device = buffer->device,
        .thread = record->thread,
        .cpu = record->cpu,
        .workgroup = {record->workgroup[0], record->workgroup[1], record->workgroup[2]},
        .execution_mask = record->execution_mask,
    };

    sized_copy(buffer->records + buffer->count++ * buffer->record_size, buffer->record_size,
               &stored, sizeof(stored));
    if (buffer->options.policy == AIS_LOSSLESS && buffer->count >= buffer->options.watermark)
        deliver(buffer);
}

/* Catches up with the ring's head, and with `close` stays there. Returns the cursor as it is then.
 */
static struct ring_cursor follow(struct ais_buffer *buffer, bool close)
{
    pthread_mutex_lock(&buffer->context->reading);

    enum ais_status status = cursor_follow(&buffer->cursor, buffer->context->segment);

    if (status != AIS_OK)
        rprof_store(&buffer->failure, status);
    buffer->cursor.open &= !close;

    struct ring_cursor cursor = buffer->cursor;

    pthread_mutex_unlock(&buffer->context->reading);
    return cursor;
}

/* With the buffer's lock: moves one batch in. Returns the first ticket that is left. */
static uint64_t take_batch(struct ais_buffer *buffer)
{
    struct rprof_record batch[BATCH_RECORDS];
    size_t count;

    pthread_mutex_lock(&buffer->context->reading);

    enum ais_status status =
        cursor_take(&buffer->cursor, buffer->context->segment, batch, BATCH_RECORDS, &count);
    uint64_t next = buffer->cursor.next;

    buffer->lost += buffer->cursor.lost;
    buffer->cursor.lost = 0;
    pthread_mutex_unlock(&buffer->context->reading);
    if (status != AIS_OK)
        rprof_store(&buffer->failure, status);
    for (size_t i = 0; i < count; i++)
        store(buffer, &batch[i]);
    return next;
}

/* With the buffer's lock: moves in what has been produced so far. False if there was nothing. */
static bool fill(struct ais_buffer *buffer, bool wait_for_writers)
{
    struct ring_cursor start = follow(buffer, false);

    for (uint64_t before = start.next, next; (next = take_batch(buffer)) < start.end;
         before = next) {
        if (next == before && !wait_for_writers)
            break;
        if (next == before)
            usleep(PENDING_PAUSE_US);
    }
    return start.next < start.end;
}

static unsigned pump(void *argument)
{
    struct ais_buffer *buffer = argument;

    pthread_mutex_lock(&buffer->lock);

    bool busy = fill(buffer, false);

    if (buffer->count >= buffer->options.watermark)
        deliver(buffer);
    pthread_mutex_unlock(&buffer->lock);
    return busy ? BUSY_REST_MS : IDLE_REST_MS;
}

bool buffer_may_serve(const struct ais_buffer *buffer, const struct ais_sampling *context,
                      uint32_t device)
{
    for (uint32_t other = 0; other < RPROF_MAX_DEVICES; other++) {
        if (other != device && context->holds[other].buffer == buffer)
            return false;
    }
    return buffer->context == context;
}

enum ais_status buffer_begin(struct ais_buffer *buffer, uint32_t device)
{
    struct ais_sampling *context = buffer->context;

    pthread_mutex_lock(&buffer->lock);
    pthread_mutex_lock(&context->reading);
    buffer->device = device;

    enum ais_status status =
        cursor_open(&buffer->cursor, context->segment, context->holds[device].device);

    pthread_mutex_unlock(&context->reading);
    pthread_mutex_unlock(&buffer->lock);
    return status == AIS_OK ? worker_start(&buffer->pump, pump, buffer) : status;
}

void buffer_end(struct ais_buffer *buffer)
{
    follow(buffer, true);
    worker_stop(&buffer->pump);
    pthread_mutex_lock(&buffer->lock);
    fill(buffer, true);
    pthread_mutex_unlock(&buffer->lock);
}

static enum ais_status check_options(const struct ais_buffer_options *options)
{
    if (!options->capacity || options->capacity > MOST_RECORDS)
        return fail(AIS_INVALID_ARGUMENT, "a buffer holds from 1 to %d records, not %zu",
                    MOST_RECORDS, options->capacity);
    if (options->watermark > options->capacity)
        return fail(AIS_INVALID_ARGUMENT, "a watermark of %zu is above the capacity of %zu",
                    options->watermark, options->capacity);
    if (options->policy != AIS_LOSSLESS && options->policy != AIS_DISCARD)
        return fail(AIS_INVALID_ARGUMENT, "a buffer's policy is AIS_LOSSLESS or AIS_DISCARD");
    return options->callback ? AIS_OK : fail(AIS_INVALID_ARGUMENT, "a buffer needs a callback");
}

enum ais_status ais_buffer_create_sized(struct ais_sampling *context,
                                        const struct ais_buffer_options *given, size_t record_size,
                                        struct ais_buffer **result)
{
    if (!result)
        return fail(AIS_INVALID_ARGUMENT, "ais_buffer_create needs a place for the buffer");
    *result = NULL;

    struct ais_buffer_options options;
    enum ais_status status =
        sized_take_options(&options, sizeof(options), given, "ais_buffer_options");

    if (status != AIS_OK || (status = check_options(&options)) != AIS_OK ||
        (status = sized_check(record_size, "ais_record")) != AIS_OK ||
        (status = context_enter(context)) != AIS_OK)
        return status;

    struct ais_buffer *buffer = malloc(sizeof(*buffer) + options.capacity * record_size);

    if (!buffer)
        return context_leave(context, fail_errno(ENOMEM, "cannot create a buffer"));
    if (!options.watermark)
        options.watermark = options.capacity;
    *buffer = (struct ais_buffer){context, context->buffers, options, record_size,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    *result = context->buffers = buffer;
    return context_leave(context, AIS_OK);
}

enum ais_status ais_buffer_flush(struct ais_buffer *buffer)
{
    if (!buffer || calling_back)
        return fail(AIS_INVALID_ARGUMENT, "cannot flush %s",
                    buffer ? "from a buffer's callback" : "a NULL buffer");
    pthread_mutex_lock(&buffer->lock);
    fill(buffer, true);
    deliver(buffer);
    pthread_mutex_unlock(&buffer->lock);

    enum ais_status failure = rprof_load(&buffer->failure);

    return failure == AIS_OK ? AIS_OK
                             : fail(failure, "the samples of process %d can no longer be read",
                                    buffer->context->pid);
}

enum ais_status ais_buffer_destroy(struct ais_buffer *buffer)
{
    if (!buffer)
        return AIS_OK;

    struct ais_sampling *context = buffer->context;
    struct ais_buffer **link = &context->buffers;
    enum ais_status status = context_enter(context);

    if (status != AIS_OK)
        return status;
    buffer_end(buffer);
    status = ais_buffer_flush(buffer);
    for (uint32_t device = 0; device < RPROF_MAX_DEVICES; device++) {
        if (context->holds[device].buffer == buffer)
            context->holds[device].buffer = NULL;
    }
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    free(buffer);
    return context_leave(context, status);
}

uint64_t ais_buffer_produced(struct ais_buffer *buffer)
{
    return buffer ? follow(buffer, false).produced : 0;
}
