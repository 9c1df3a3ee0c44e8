#include "gpu/storage/request.h"

#include "calls/call.h"
#include "gpu/busy.h"
#include "gpu/lock.h"
#include "gpu/map.h"
#include "gpu/records.h"
#include "platform/clock.h"
#include "publish/scratch.h"

struct route {
    struct rprof_gpu_route *record;
    struct busy busy;
};

static struct map routes; /* by GPU, library, path and op */
static struct map files;  /* by route, cause and file */

bool request_begin(struct storage_request *request, struct transfer transfer,
                   const void *library_code)
{
    *request = (struct storage_request){.transfer = transfer, .kind = RPROF_KIND_FILE};
    if (library_forwards(transfer.library) || !gpu_enter())
        return false;
    request->traits = handle_traits(transfer.handle);
    if (transfer.library == RPROF_HIPFILE)
        request->placement = tool_place(transfer.base);
    gpu_leave();
    if (transfer.library == RPROF_CUFILE)
        request->placement = cuda_place(transfer.base, library_code);

    const struct descriptor *descriptor = descriptor_find(request->traits.fd);

    if (descriptor) {
        request->file = descriptor->file;
        request->kind = descriptor->kind;
    }
    request->start_ns = clock_now();
    return true;
}

static bool is_unaligned(const struct storage_request *request)
{
    const struct transfer *transfer = &request->transfer;

    return (uint64_t)transfer->file_offset % request->traits.offset_alignment ||
           transfer->bytes % request->traits.offset_alignment ||
           ((uintptr_t)transfer->base + transfer->buffer_offset) % request->traits.memory_alignment;
}

/*
 * The libraries do not say why they fall back, but their conditions are known. The machine's and
 * the file's come first: while one of those fails, no change to the request can help.
 */
static enum rprof_gpu_cause likely_cause(const struct storage_request *request,
                                         const struct storage_result *ending)
{
    const struct handle_traits *traits = &request->traits;

    if (ending->path != RPROF_PATH_FALLBACK)
        return RPROF_CAUSE_NONE;
    if (ending->fast_path_failed || traits->detail == RPROF_DETAIL_NO_NVIDIA_FS)
        return RPROF_CAUSE_DRIVER;
    if (!traits->file_system_fits)
        return RPROF_CAUSE_FILE_SYSTEM;
    if (request->placement.on_host)
        return RPROF_CAUSE_HOST_MEMORY;
    if (is_unaligned(request))
        return RPROF_CAUSE_ALIGNMENT;
    /* hipFile tries to open the file again with O_DIRECT, so the lack of it is blamed last. */
    return traits->direct ? RPROF_CAUSE_UNKNOWN : RPROF_CAUSE_NOT_DIRECT;
}

static struct route *find_route(const struct storage_request *request, enum rprof_gpu_path path)
{
    const struct transfer *transfer = &request->transfer;
    rprof_ref gpu = request->placement.gpu ? segment_ref(request->placement.gpu) : 0;
    struct map_entry *entry = map_insert(&routes, (uint64_t)gpu << 32 | transfer->library << 16 |
                                                      path << 8 | transfer->op);

    if (entry && !entry->object)
        entry->object = scratch_take(sizeof(struct route));

    struct route *route = entry ? entry->object : NULL;

    if (route && !route->record) {
        static BULK struct rprof_gpu_route record; /* too large for a small stack */

        record.gpu = gpu;
        record.library = transfer->library;
        record.path = path;
        record.op = transfer->op;
        route->record = gpu_publish(RPROF_GPU_ROUTES, &record, sizeof(record), NEED_SUMMARY);
    }
    return route && route->record ? route : NULL;
}

static struct rprof_gpu_file *find_file(const struct route *route, rprof_ref file,
                                        enum rprof_gpu_cause cause, enum rprof_gpu_detail detail,
                                        enum need need)
{
    struct rprof_gpu_file record = {segment_ref(route->record), file, cause, detail};
    /* A record's offset is a multiple of 8, which leaves room for the cause and its detail. */
    struct map_entry *entry =
        map_insert(&files, (uint64_t)(record.route | cause) << 32 | file | detail);

    if (entry && !entry->object)
        entry->object = gpu_publish(RPROF_GPU_FILES, &record, sizeof(record), need);
    return entry ? entry->object : NULL;
}

static void add(struct rprof_gpu_requests *sum, const struct outcome *outcome)
{
    rprof_add(&sum->ops, 1);
    rprof_add(&sum->errors, outcome->error != 0);
    rprof_add(&sum->bytes, outcome->bytes);
    rprof_add(&sum->time_ns, outcome->error ? 0 : outcome->time_ns);
    rprof_add(&sum->unaligned, outcome->unaligned);
}

static void count(const struct storage_request *request, const struct storage_result *ending,
                  const struct outcome *outcome)
{
    struct route *route = find_route(request, ending->path);

    if (!route)
        return;

    struct rprof_gpu_route *record = route->record;
    enum rprof_gpu_cause cause = likely_cause(request, ending);
    enum rprof_gpu_detail detail =
        cause && !ending->fast_path_failed ? request->traits.detail : RPROF_DETAIL_NONE;
    struct rprof_gpu_file *file = find_file(route, request->file, cause, detail, NEED_ROW);
    uint64_t size = outcome->error ? request->transfer.bytes : outcome->bytes;

    add(&record->by_size[rprof_gpu_size_class(size)], outcome);
    if (file || (file = find_file(route, 0, cause, detail, NEED_SUMMARY)))
        add(&file->requests, outcome);
    if (outcome->error)
        return;
    rprof_add(&record->latency[rprof_bucket(outcome->time_ns, RPROF_LATENCY_BUCKETS)], 1);
    busy_add(&route->busy, request->start_ns, ending->end_ns);
    rprof_store(&record->busy_ns, route->busy.total_ns);
    rprof_store(&record->busy_estimated, route->busy.estimated);
}

void request_end(const struct storage_request *request, struct storage_result ending)
{
    struct outcome outcome = {
        .file = request->file,
        .op = request->transfer.op,
        .interface = ending.interface,
        .error = ending.error,
        .kind = request->kind,
        .unaligned = is_unaligned(request),
        .bytes = ending.error ? 0 : ending.bytes,
        .time_ns = clock_between(request->start_ns, ending.end_ns),
    };

    if (!gpu_enter())
        return;
    count(request, &ending, &outcome);
    if (ending.interface == RPROF_VIA_GPU_DIRECT_ASYNC)
        count_unfinished(request->transfer.library, -1);

    struct descriptor *descriptor = descriptor_known(request->traits.fd);

    if (descriptor && descriptor->file == request->file && !ending.error)
        io_note_pattern(NULL, descriptor, request->transfer.file_offset, request->transfer.bytes,
                        &outcome);
    io_count(outcome);
    gpu_leave();
}

void requests_forget(void)
{
    routes = files = (struct map){0};
}
