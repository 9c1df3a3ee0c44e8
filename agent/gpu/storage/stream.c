/*
 * Requests on a stream. The library stores each result in the program's memory and tells nobody,
 * so a host function is put on the stream behind the request, to read it.
 */
#include <errno.h>

#include "gpu/lock.h"
#include "gpu/storage/request.h"
#include "intercept/binding.h"
#include "platform/clock.h"
#include "platform/memory.h"
#include "publish/gaps.h"
#include "publish/scratch.h"

struct queued {
    struct queued *next_spare;
    struct storage_request request;
    struct deferred deferred;
};

typedef int is_capturing_call(void *stream, int *capturing);
typedef int launch_call(void *stream, void (*function)(void *data), void *data);

static struct queued *spare;

static struct gap unobserved = {
    "gpu-direct-stream",
    "hipFile or cuFile requests on a stream are not counted, because the stream was being captured "
    "into a graph or takes no host functions. Issue them outside the graph to measure them.",
};

static void give_back(struct queued *queued)
{
    queued->next_spare = spare;
    spare = queued;
}

/* On a thread of the GPU runtime. */
static void request_ended(void *data)
{
    struct queued *queued = data;
    struct transfer *transfer = &queued->request.transfer;
    const struct deferred *deferred = &queued->deferred;
    struct storage_result ending = {.interface = RPROF_VIA_GPU_DIRECT_ASYNC, .end_ns = clock_now()};
    ssize_t result;

    memory_read(&transfer->bytes, (uintptr_t)deferred->bytes, sizeof(size_t));
    memory_read(&transfer->file_offset, (uintptr_t)deferred->file_offset, sizeof(off_t));
    memory_read(&transfer->buffer_offset, (uintptr_t)deferred->buffer_offset, sizeof(off_t));
    if (memory_read(&result, (uintptr_t)deferred->result, sizeof(result))) {
        /* The errno of a -1 is on another thread. */
        ending.error = result >= 0 ? 0 : result < -1 && result >= -UINT16_MAX ? (int)-result : EIO;
        ending.bytes = result;
        request_end(&queued->request, ending);
    }
    if (gpu_enter()) {
        give_back(queued);
        gpu_leave();
    }
}

/* A graph would run the host function at every launch, long after its request is forgotten. */
static bool follow(struct queued *queued, void *stream, const void *library_code)
{
    bool hip = queued->request.transfer.library == RPROF_HIPFILE;
    is_capturing_call *is_capturing =
        binding_target(hip ? "hipStreamIsCapturing" : "cuStreamIsCapturing", library_code);
    launch_call *launch =
        binding_target(hip ? "hipLaunchHostFunc" : "cuLaunchHostFunc", library_code);
    int capturing = 0, saved_errno = errno;
    bool followed = is_capturing && launch && !is_capturing(stream, &capturing) && !capturing &&
                    !launch(stream, request_ended, queued);

    errno = saved_errno;
    return followed;
}

struct file_status storage_enqueue(stream_call *real, struct transfer transfer,
                                   struct deferred deferred, void *stream)
{
    struct storage_request request;

    if (!real)
        return NO_LIBRARY;

    bool measured = request_begin(&request, transfer, real);
    struct file_status status =
        real(transfer.handle, transfer.base, deferred.bytes, deferred.file_offset,
             deferred.buffer_offset, deferred.result, stream);

    if (!measured || !gpu_enter())
        return status;

    struct queued *queued = spare ? spare : scratch_take(sizeof(*queued));

    if (queued) {
        spare = queued->next_spare;
        *queued = (struct queued){.request = request, .deferred = deferred};
    }
    count_unfinished(transfer.library, 1);
    gpu_leave();
    if (status.error)
        request_end(&request, (struct storage_result){.interface = RPROF_VIA_GPU_DIRECT_ASYNC,
                                                      .error = status.error,
                                                      .end_ns = clock_now()});
    if (!queued || (!status.error && follow(queued, stream, real)) || !gpu_enter())
        return status;
    if (!status.error) {
        count_unfinished(transfer.library, -1);
        gap_add(&unobserved, 1);
    }
    give_back(queued);
    gpu_leave();
    return status;
}

void streams_forget(void)
{
    spare = NULL;
}
