/* Sharing a device between users: querying, configuring, starting and stopping. */
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/clocks.h"
#include "base/failure.h"
#include "base/sized.h"
#include "service/buffer.h"
#include "service/configuration.h"
#include "service/context.h"
#include "service/locks.h"

enum {
    HEARTBEAT_MS = RPROF_LEASE_MS / 8,
};

/* Copies the bytes of `request` from one offset up to another into the segment. */
static enum ais_status write_part(const struct ais_sampling *context, uint32_t device,
                                  const struct rprof_request *request, size_t from, size_t to)
{
    off_t offset = context->holds[device].device + offsetof(struct rprof_device, request) + from;

    if (pwrite(context->fd, (const char *)request + from, to - from, offset) < 0)
        return fail_errno(errno, "cannot steer the sampling of process %d", context->pid);
    return AIS_OK;
}

static enum ais_status beat(const struct ais_sampling *context, uint32_t device)
{
    struct rprof_request request = {.heartbeat = (uint32_t)(now_on(CLOCK_MONOTONIC) >> 10) | 1};

    return write_part(context, device, &request, offsetof(struct rprof_request, heartbeat),
                      offsetof(struct rprof_request, pid));
}

static enum ais_status send_request(const struct ais_sampling *context, uint32_t device,
                                    struct rprof_request *request)
{
    size_t generation = offsetof(struct rprof_request, generation);
    enum ais_status status = write_part(context, device, request, 0, generation);

    request->generation++;
    return status == AIS_OK ? write_part(context, device, request, generation,
                                         generation + sizeof(request->generation))
                            : status;
}

/* Enters the gate, and reads the device as it then stands. */
static enum ais_status begin_change(struct ais_sampling *context, uint32_t device,
                                    struct rprof_device *record)
{
    enum ais_status status = gate_enter(context->fd);

    if (status == AIS_OK && (status = context_device(context, device, record)) != AIS_OK)
        gate_leave(context->fd);
    return status;
}

/* A GPU has one configuration for all the processes that use it. */
static bool held_elsewhere(const struct ais_sampling *context, const struct rprof_device *record,
                           struct gpu_holder *holder)
{
    char name[32];

    if (record->kind != RPROF_DEVICE_GPU)
        return false;
    context_read_text(context, record->name, name, sizeof(name));
    return gpu_is_held(name, context->pid, holder);
}

static enum ais_status query(struct ais_sampling *context, uint32_t device, char *offers,
                             size_t offer_size, size_t capacity, size_t *count)
{
    struct rprof_device record;
    struct rprof_offer usable[RPROF_MAX_OFFERS];
    enum ais_status status = begin_change(context, device, &record);

    if (status != AIS_OK)
        return status;

    const struct rprof_configuration *fixed = &record.request.configuration;
    bool held = seat_is_taken(context->fd, device, RPROF_HOLDER, &(struct user){0});
    struct gpu_holder other;

    gate_leave(context->fd);
    if (!held && held_elsewhere(context, &record, &other)) {
        held = true;
        fixed = &other.configuration;
    }
    usable[0] =
        (struct rprof_offer){fixed->method, fixed->unit, 0, fixed->interval, fixed->interval};
    *count = held ? 1 : usable_offers(&record, usable);
    for (size_t i = 0; i < *count && i < capacity; i++) {
        struct ais_offer offer = {usable[i].method, usable[i].unit, usable[i].min_interval,
                                  usable[i].max_interval, usable[i].flags & RPROF_POWER_OF_TWO};

        sized_copy(offers + i * offer_size, offer_size, &offer, sizeof(offer));
    }
    return AIS_OK;
}

enum ais_status ais_sampling_query_sized(struct ais_sampling *context, uint32_t device,
                                         struct ais_offer *offers, size_t offer_size,
                                         size_t capacity, size_t *count)
{
    if (!count || (capacity && !offers))
        return fail(AIS_INVALID_ARGUMENT, "ais_sampling_query needs a place for its results");

    enum ais_status status = sized_check(offer_size, "ais_offer");

    if (status != AIS_OK || (status = context_enter(context)) != AIS_OK)
        return status;
    return context_leave(context,
                         query(context, device, (char *)offers, offer_size, capacity, count));
}

static enum ais_status refuse(const struct ais_sampling *context, struct rprof_request *request,
                              struct user holder)
{
    char command[128] = "";

    if (holder.visible)
        command_of(holder.pid, command, sizeof(command));
    for (size_t i = 0;
         !holder.visible && request->pid == holder.pid && i < sizeof(request->command); i++)
        command[i] = (unsigned char)request->command[i] < ' ' ? '\0' : request->command[i];
    return fail(
        AIS_BUSY,
        "pid %u%s (%s) is sampling process %d by %s: ask for the same, or wait until it ends",
        holder.pid, holder.visible ? "" : " of another PID namespace", command, context->pid,
        describe_configuration(&request->configuration).text);
}

static enum ais_status refuse_gpu(const struct gpu_holder *holder)
{
    struct description theirs = describe_configuration(&holder->configuration);
    char command[128] = "";

    if (!holder->pid)
        return fail(AIS_BUSY,
                    "a process of another PID namespace is sampling this GPU by %s: ask for the "
                    "same, or wait until it ends",
                    theirs.text);
    command_of(holder->pid, command, sizeof(command));
    return fail(AIS_BUSY,
                "pid %d (%s) is sampling this GPU by %s: ask for the same, or wait until it ends",
                holder->pid, command, theirs.text);
}

static enum ais_status sign(const struct ais_sampling *context, uint32_t device)
{
    struct rprof_request request = {.pid = (uint32_t)getpid()};

    command_of(request.pid, request.command, sizeof(request.command));
    return write_part(context, device, &request, offsetof(struct rprof_request, pid),
                      sizeof(request));
}

/* Within the gate. A refusal leaves the context with what it held before. */
static enum ais_status claim(struct ais_sampling *context, uint32_t device,
                             struct rprof_device *record, struct rprof_configuration wanted)
{
    struct hold *hold = &context->holds[device];
    struct rprof_request *request = &record->request;
    bool held_before = hold->holder_seat;
    struct user holder;
    struct gpu_holder other;
    enum ais_status status;

    seat_leave(&hold->holder_seat);
    if (seat_is_taken(context->fd, device, RPROF_HOLDER, &holder)) {
        status = memcmp(&request->configuration, &wanted, sizeof(wanted)) == 0
                     ? AIS_OK
                     : refuse(context, request, holder);
    } else if (held_elsewhere(context, record, &other) &&
               memcmp(&other.configuration, &wanted, sizeof(wanted)) != 0) {
        status = refuse_gpu(&other);
    } else if ((status = check_offered(record, &wanted)) == AIS_OK) {
        request->configuration = wanted;
        request->started = false;
        if ((status = sign(context, device)) == AIS_OK)
            status = send_request(context, device, request);
    }
    if (status != AIS_OK && !held_before)
        return status;

    enum ais_status seated = seat_take(context->fd, device, RPROF_HOLDER, &hold->holder_seat);

    return status == AIS_OK ? seated : status;
}

static enum ais_status configure(struct ais_sampling *context, uint32_t device,
                                 struct rprof_configuration wanted, struct ais_buffer *buffer)
{
    struct rprof_device record;

    if (context->started)
        return fail(AIS_INVALID_ARGUMENT, "stop the sampling context before configuring it");
    if (buffer && !buffer_may_serve(buffer, context, device))
        return fail(AIS_INVALID_ARGUMENT,
                    "the buffer belongs to another context or device: create one for each");

    enum ais_status status = begin_change(context, device, &record);

    if (status != AIS_OK)
        return status;
    status = claim(context, device, &record, wanted);
    gate_leave(context->fd);
    if (status == AIS_OK)
        context->holds[device].buffer = buffer;
    return status;
}

enum ais_status ais_sampling_configure(struct ais_sampling *context, uint32_t device,
                                       const struct ais_configuration *configuration,
                                       struct ais_buffer *buffer)
{
    if (!configuration)
        return fail(AIS_INVALID_ARGUMENT, "the sampling configuration is NULL");

    struct rprof_configuration wanted = {configuration->method, configuration->unit,
                                         configuration->interval};
    enum ais_status status = context_enter(context);

    return status == AIS_OK ? context_leave(context, configure(context, device, wanted, buffer))
                            : status;
}

static enum ais_status start_device(struct ais_sampling *context, uint32_t device)
{
    struct hold *hold = &context->holds[device];
    struct rprof_device record;
    enum ais_status status = hold->buffer ? buffer_begin(hold->buffer, device) : AIS_OK;

    if (status != AIS_OK || (status = begin_change(context, device, &record)) != AIS_OK)
        return status;
    record.request.started = true;
    record.request.streaming |= hold->buffer != NULL;
    if ((status = seat_take(context->fd, device, RPROF_STARTED, &hold->started_seat)) == AIS_OK &&
        (status = beat(context, device)) == AIS_OK)
        status = send_request(context, device, &record.request);
    gate_leave(context->fd);
    return status;
}

/* If the target cannot be told, its lease runs out. */
static enum ais_status stop_device(struct ais_sampling *context, uint32_t device)
{
    struct rprof_device record;

    seat_leave(&context->holds[device].started_seat);

    enum ais_status status = begin_change(context, device, &record);

    if (status != AIS_OK)
        return status;
    record.request.started = false;
    if (!seat_is_taken(context->fd, device, RPROF_STARTED, &(struct user){0}))
        status = send_request(context, device, &record.request);
    gate_leave(context->fd);
    return status;
}

/* The seats do not change while this runs. */
static unsigned renew_leases(void *argument)
{
    const struct ais_sampling *context = argument;

    for (uint32_t device = 0; device < RPROF_MAX_DEVICES; device++) {
        if (context->holds[device].started_seat)
            beat(context, device);
    }
    return HEARTBEAT_MS;
}

enum ais_status context_stop(struct ais_sampling *context)
{
    enum ais_status status = AIS_OK;

    worker_stop(&context->heart);
    context->started = false;
    for (uint32_t device = 0; device < RPROF_MAX_DEVICES; device++) {
        const struct hold *hold = &context->holds[device];
        enum ais_status stopped = hold->started_seat ? stop_device(context, device) : AIS_OK;

        if (hold->buffer)
            buffer_end(hold->buffer);
        status = status == AIS_OK ? stopped : status;
    }
    return status;
}

static enum ais_status start(struct ais_sampling *context)
{
    enum ais_status status = AIS_OK;

    if (context->started)
        return AIS_OK;
    for (uint32_t device = 0; status == AIS_OK && device < RPROF_MAX_DEVICES; device++) {
        if (context->holds[device].holder_seat) {
            context->started = true;
            status = start_device(context, device);
        }
    }
    if (!context->started)
        return fail(AIS_INVALID_ARGUMENT, "configure a device before starting the context");
    if (status == AIS_OK)
        status = worker_start(&context->heart, renew_leases, context);
    if (status != AIS_OK)
        context_stop(context);
    return status;
}

enum ais_status ais_sampling_start(struct ais_sampling *context)
{
    enum ais_status status = context_enter(context);

    return status == AIS_OK ? context_leave(context, start(context)) : status;
}

enum ais_status ais_sampling_stop(struct ais_sampling *context)
{
    enum ais_status status = context_enter(context);

    return status == AIS_OK ? context_leave(context, context_stop(context)) : status;
}
