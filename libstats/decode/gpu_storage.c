/* Requests through hipFile and cuFile. */
#include "decode/gpu.h"
#include "profile/gpu_requests.h"
#include "rprof/io.h"

static const char *library_name(unsigned library)
{
    return library == RPROF_HIPFILE ? "hipFile" : library == RPROF_CUFILE ? "cuFile" : "unknown";
}

static struct ais_gpu_requests public_requests(const struct rprof_gpu_requests *requests)
{
    return (struct ais_gpu_requests){requests->ops, requests->bytes, requests->errors,
                                     requests->time_ns, requests->unaligned};
}

static void add_library(struct decoder *decoder, const struct rprof_gpu_library *library)
{
    struct ais_gpu_library row = {library_name(library->library), library->handles,
                                  library->buffers, library->buffer_bytes};

    profile_add(decoder->profile, AIS_GPU_LIBRARIES, &row);
    if (library->unfinished && gpu_owner_has_ended(decoder))
        profile_gap(decoder->profile, "gpu-direct-unfinished", library->unfinished,
                    "%s requests in a batch or on a stream are not counted, because the program "
                    "never collected their results.",
                    row.name);
}

static ais_id add_route(struct decoder *decoder, const struct rprof_gpu_route *route)
{
    struct ais_profile *profile = decoder->profile;
    struct ais_gpu_route row = {
        .gpu = gpu_row_of(decoder, RPROF_GPUS, route->gpu),
        .library = library_name(route->library),
        .path = route->path < RPROF_GPU_PATHS ? route->path : AIS_PATH_UNKNOWN,
        .op = route->op == RPROF_OP_READ ? AIS_OP_READ : AIS_OP_WRITE,
        .busy_ns = route->busy_ns,
        .estimated = route->busy_estimated,
    };
    ais_id id = profile_add(profile, AIS_GPU_ROUTES, &row);
    struct ais_gpu_route *sum = profile_edit(profile, AIS_GPU_ROUTES, id);

    for (unsigned size_class = 0; size_class < RPROF_GPU_SIZE_CLASSES; size_class++) {
        struct ais_gpu_size size = {id, size_class ? 2048ULL << size_class : 0,
                                    public_requests(&route->by_size[size_class])};

        if (size.requests.ops)
            profile_add(profile, AIS_GPU_SIZES, &size);
        gpu_requests_add(&sum->requests, &size.requests);
    }
    for (unsigned bucket = 0; bucket < RPROF_LATENCY_BUCKETS; bucket++) {
        if (route->latency[bucket])
            profile_count(profile, &sum->latency_ns, bucket, route->latency[bucket]);
    }
    return id;
}

static void add_file(struct decoder *decoder, const struct rprof_gpu_file *file)
{
    struct ais_profile *profile = decoder->profile;
    struct ais_gpu_file row = {
        .route = gpu_row_of(decoder, RPROF_GPU_ROUTES, file->route),
        .file = decoded_file(decoder, file->file),
        .cause = file->cause < RPROF_GPU_CAUSES ? file->cause : AIS_CAUSE_UNKNOWN,
        .requests = public_requests(&file->requests),
        .detail = file->detail < RPROF_GPU_DETAILS ? file->detail : AIS_DETAIL_NONE,
    };
    const struct ais_gpu_route *route = ais_profile_row(profile, AIS_GPU_ROUTES, row.route);

    if (!route)
        return;
    profile_add(profile, AIS_GPU_FILES, &row);

    bool rejected =
        route->path == AIS_PATH_FALLBACK && (row.cause != AIS_CAUSE_DRIVER || row.detail);
    struct ais_gpu_library library = {route->library,
                                      .fastpath_rejections = rejected ? row.requests.ops : 0};

    profile_add(profile, AIS_GPU_LIBRARIES, &library);
}

void gpu_decode_storage(struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct rprof_gpu_library library;
    struct rprof_gpu_route route;
    struct rprof_gpu_file file;

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_GPU_LIBRARIES, &at, &library, sizeof(library));)
        add_library(decoder, &library);
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_GPU_ROUTES, &at, &route, sizeof(route));)
        decoded_remember(decoder, at.ref, add_route(decoder, &route));
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_GPU_FILES, &at, &file, sizeof(file));)
        add_file(decoder, &file);
}
