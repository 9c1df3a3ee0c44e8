/* Opening and closing a context, and finding its target's devices. */
#include "service/context.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/sized.h"
#include "service/buffer.h"
#include "service/frames.h"
#include "service/locks.h"
#include "target/locate.h"

enum ais_status context_enter(struct ais_sampling *context)
{
    if (!context)
        return fail(AIS_INVALID_ARGUMENT, "the sampling context is NULL");
    if (buffer_is_calling_back())
        return fail(AIS_INVALID_ARGUMENT,
                    "a buffer's callback cannot control sampling: do that from another thread");
    pthread_mutex_lock(&context->control);
    return AIS_OK;
}

enum ais_status context_leave(struct ais_sampling *context, enum ais_status status)
{
    pthread_mutex_unlock(&context->control);
    return status;
}

enum ais_status context_snapshot(struct ais_sampling *context, struct snapshot **snapshot)
{
    pthread_mutex_lock(&context->reading);

    enum ais_status status = snapshot_take(context->segment, snapshot);

    pthread_mutex_unlock(&context->reading);
    return status;
}

enum ais_status context_read(const struct ais_sampling *context, uint64_t offset, void *copy,
                             size_t bytes)
{
    ssize_t length = pread(context->fd, copy, bytes, (off_t)offset);

    if (length < 0)
        return fail_errno(errno, "cannot read the segment of process %d", context->pid);
    if ((size_t)length < bytes)
        return fail(AIS_DAMAGED, "the segment of process %d is cut short", context->pid);
    return AIS_OK;
}

void context_read_text(const struct ais_sampling *context, rprof_ref ref, char *text,
                       size_t capacity)
{
    ssize_t length = ref ? pread(context->fd, text, capacity - 1, ref) : 0;

    text[length > 0 ? length : 0] = '\0';
}

/* A GPU appears when the target first uses it. */
static enum ais_status find_devices(struct ais_sampling *context)
{
    struct snapshot *snapshot;
    struct rprof_device device;
    enum ais_status status = context_snapshot(context, &snapshot);

    if (status != AIS_OK)
        return status;
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_DEVICES, &at, &device, sizeof(device));) {
        if (device.kind && device.number < RPROF_MAX_DEVICES &&
            !context->holds[device.number].device)
            context->holds[device.number].device = at.ref;
    }
    snapshot_free(snapshot);
    return AIS_OK;
}

/* A process publishes its segment a moment before its CPU. */
static enum ais_status find_cpu(struct ais_sampling *context)
{
    enum {
        ATTEMPTS = 20,
        PAUSE_US = 10 * 1000
    };
    enum ais_status status = find_devices(context);

    for (unsigned i = 0; status == AIS_OK && !context->holds[AIS_CPU_DEVICE].device && i < ATTEMPTS;
         i++) {
        usleep(PAUSE_US);
        status = find_devices(context);
    }
    return status;
}

enum ais_status context_device(struct ais_sampling *context, uint32_t device,
                               struct rprof_device *record)
{
    enum ais_status status = AIS_OK;

    if (device < RPROF_MAX_DEVICES && !context->holds[device].device)
        status = find_devices(context);
    if (status != AIS_OK)
        return status;
    if (device < RPROF_MAX_DEVICES && context->holds[device].device)
        return context_read(context, context->holds[device].device, record, sizeof(*record));
    if (device == AIS_CPU_DEVICE)
        return fail(AIS_UNSUPPORTED,
                    "process %d was started with sampling off: start it without "
                    "AIS_STATS_INTERVAL=off",
                    context->pid);
    return fail(AIS_NOT_FOUND, "process %d has no device %u", context->pid, device);
}

static enum ais_status connect_to_target(struct ais_sampling *context)
{
    enum ais_status status =
        locate_segment(context->pid, &context->segment, context->root, sizeof(context->root));

    if (status != AIS_OK)
        return status;

    const struct rprof_header *header = segment_header(context->segment);

    context->epoch_offset_ns = header->realtime_ns - header->monotonic_ns;
    context->fd = lock_reopen(segment_fd(context->segment), O_RDWR);
    if (context->fd < 0)
        return fail_errno(errno, "cannot steer the sampling of process %d", context->pid);
    return find_cpu(context);
}

enum ais_status ais_sampling_open(int pid, struct ais_sampling **result)
{
    if (!result)
        return fail(AIS_INVALID_ARGUMENT, "ais_sampling_open needs a place for the context");
    *result = NULL;
    if (pid <= 0)
        return fail(AIS_INVALID_ARGUMENT, "%d is not a pid", pid);

    struct ais_sampling *context = malloc(sizeof(*context));

    if (!context)
        return fail_errno(ENOMEM, "cannot open a sampling context");
    *context = (struct ais_sampling){
        .pid = pid,
        .fd = -1,
        .control = PTHREAD_MUTEX_INITIALIZER,
        .naming = PTHREAD_MUTEX_INITIALIZER,
        .reading = PTHREAD_MUTEX_INITIALIZER,
    };

    enum ais_status status = connect_to_target(context);

    if (status == AIS_OK)
        *result = context;
    else
        ais_sampling_close(context);
    return status;
}

void ais_sampling_close(struct ais_sampling *context)
{
    if (!context || context_enter(context) != AIS_OK)
        return;
    context_stop(context);
    for (uint32_t device = 0; device < RPROF_MAX_DEVICES; device++)
        seat_leave(&context->holds[device].holder_seat);
    context_leave(context, AIS_OK);
    while (context->buffers)
        ais_buffer_destroy(context->buffers);
    frames_free(context);
    segment_close(context->segment);
    if (context->fd >= 0)
        close(context->fd);
    free(context);
}

static enum ais_status list_devices(struct ais_sampling *context, char *devices, size_t device_size,
                                    size_t capacity, size_t *count)
{
    enum ais_status status = find_devices(context);

    *count = 0;
    for (uint32_t id = 0; status == AIS_OK && id < RPROF_MAX_DEVICES; id++) {
        struct rprof_device record = {0};

        if (!context->holds[id].device || (*count)++ >= capacity)
            continue;
        status = context_device(context, id, &record);

        struct ais_device device = {id, record.kind, "CPU"};

        if (record.kind != RPROF_DEVICE_CPU)
            context_read_text(context, record.name, device.name, sizeof(device.name));
        sized_copy(devices + (*count - 1) * device_size, device_size, &device, sizeof(device));
    }
    return status;
}

enum ais_status ais_sampling_devices_sized(struct ais_sampling *context, struct ais_device *devices,
                                           size_t device_size, size_t capacity, size_t *count)
{
    if (!count || (capacity && !devices))
        return fail(AIS_INVALID_ARGUMENT, "ais_sampling_devices needs a place for its results");

    enum ais_status status = sized_check(device_size, "ais_device");

    if (status != AIS_OK || (status = context_enter(context)) != AIS_OK)
        return status;
    return context_leave(context,
                         list_devices(context, (char *)devices, device_size, capacity, count));
}

enum ais_status ais_sampling_state(struct ais_sampling *context, uint32_t device,
                                   struct ais_device_state *result)
{
    struct ais_device_state state = {.size = result ? result->size : 0};
    struct rprof_device record = {0};
    enum ais_status status = sized_check(state.size, "ais_device_state");

    if (status != AIS_OK || (status = context_enter(context)) != AIS_OK ||
        (status = context_leave(context, context_device(context, device, &record))) != AIS_OK)
        return status;
    state.acknowledged = record.acknowledged == record.request.generation;
    /* Again, since only what is read after the acknowledgement is sure to belong to it. */
    status = context_read(context, context->holds[device].device, &record, sizeof(record));
    state.in_effect = (struct ais_configuration){record.in_effect.method, record.in_effect.unit,
                                                 record.in_effect.interval};
    context_read_text(context, record.note, state.note, sizeof(state.note));
    sized_copy(result, state.size, &state, sizeof(state));
    return status;
}
