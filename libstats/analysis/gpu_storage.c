/* Direct storage that fell back, and storage that is far from the GPU which it feeds. */

#include "analysis/rules.h"
#include "profile/gpu_requests.h"

/* Some of the requests, and the file that took longest among them. */
struct share {
    struct ais_gpu_requests requests;
    const struct ais_gpu_file *worst;
};

/* A cause's detail takes its place, and is numbered after the causes. */
enum {
    DETAILS = AIS_CAUSE_NOT_DIRECT,
    REASONS = DETAILS + AIS_DETAIL_NOT_ORDERED + 1,
};

static const struct {
    const char *reason;
    const char *remedy;
} causes[REASONS] = {
    [AIS_CAUSE_UNKNOWN] = {"for no reason that shows from outside",
                           "See whether the library's settings turn the fast path off, and check "
                           "the machine with ais-check (hipFile) or gdscheck (cuFile)."},
    [AIS_CAUSE_DRIVER] = {"because the driver refused the direct transfer",
                          "Check that the drive and the GPU can reach each other over PCIe, with "
                          "ais-check (hipFile) or gdscheck (cuFile)."},
    [AIS_CAUSE_HOST_MEMORY] = {"likely because the buffer is in host memory",
                               "Transfer to and from device memory."},
    [AIS_CAUSE_FILE_SYSTEM] =
        {"likely because its file system has no fast path",
         "Put the data on a local NVMe drive, on xfs or on ext4 with data=ordered."},
    [AIS_CAUSE_ALIGNMENT] = {"likely because the requests are misaligned",
                             "Make file offsets, sizes and buffer addresses multiples of 4 KiB."},
    [AIS_CAUSE_NOT_DIRECT] = {"likely because the file was opened without O_DIRECT",
                              "Open the file with O_DIRECT before registering it."},
    [DETAILS + AIS_DETAIL_NO_NVIDIA_FS] =
        {"because the nvidia-fs driver is missing",
         "Load the nvidia-fs module, and give a container /dev/nvidia-fs*. From CUDA 12.8, "
         "use_pci_p2pdma in cufile.json reaches NVMe drives without it."},
    [DETAILS +
        AIS_DETAIL_NOT_ORDERED] = {"likely because its ext4 is not mounted with data=ordered",
                                   "Mount it with data=ordered, or put the data on xfs."},
};

static void add_to_share(struct share *share, const struct ais_gpu_file *part)
{
    gpu_requests_add(&share->requests, &part->requests);
    if (!share->worst || part->requests.time_ns > share->worst->requests.time_ns)
        share->worst = part;
}

static bool is_on_file(const struct survey *survey, const struct ais_sample *sample,
                       const void *file)
{
    (void)survey;
    return sample->op && sample->file == *(const ais_id *)file;
}

static void add_finding(struct diagnosis *diagnosis, const char *id, const char *message,
                        const char *remedy, const struct share *share)
{
    const struct ais_file *file =
        ais_profile_row(diagnosis->profile, AIS_FILES, share->worst->file);

    diagnosis_add(diagnosis,
                  (struct ais_finding){id, message, remedy, file ? file->path : "",
                                       diagnosis_site(diagnosis, is_on_file, &share->worst->file),
                                       share->requests.time_ns,
                                       diagnosis_elapsed(diagnosis, share->requests.time_ns,
                                                         is_on_file, &share->worst->file)});
}

/* A fallback is silent, and defeats the library's purpose: a large share of it always matters. */
void diagnose_gpu_fallbacks(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    struct share shares[REASONS] = {0};
    struct ais_gpu_requests all = {0};

    for (ais_id id = ais_profile_count(profile, AIS_GPU_FILES); id; id--) {
        const struct ais_gpu_file *part = ais_profile_row(profile, AIS_GPU_FILES, id);

        gpu_requests_add(&all, &part->requests);
        add_to_share(&shares[part->detail ? DETAILS + part->detail : part->cause], part);
    }
    for (unsigned cause = AIS_CAUSE_UNKNOWN; cause < REASONS; cause++) {
        const struct ais_gpu_requests *requests = &shares[cause].requests;

        if (!requests->bytes ||
            (requests->bytes < all.bytes / 10 && !diagnosis_matters(diagnosis, requests->time_ns)))
            continue;

        const struct ais_gpu_route *route =
            ais_profile_row(profile, AIS_GPU_ROUTES, shares[cause].worst->route);

        add_finding(diagnosis, "gpu-direct-fallback",
                    profile_format(profile,
                                   "%s of the %s for GPU direct storage went through the host, on "
                                   "%s's fallback path, %s.",
                                   ais_bytes(requests->bytes).text, ais_bytes(all.bytes).text,
                                   route->library, causes[cause].reason),
                    causes[cause].remedy, &shares[cause]);
    }
}

/* The mount of a request's file, if that is on another node than its GPU. */
static const struct ais_mount *far_mount(const struct ais_profile *profile,
                                         const struct ais_gpu_file *part,
                                         const struct ais_gpu **gpu)
{
    const struct ais_gpu_route *route = ais_profile_row(profile, AIS_GPU_ROUTES, part->route);
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, part->file);
    const struct ais_mount *mount = ais_profile_row(profile, AIS_MOUNTS, file ? file->mount : 0);

    *gpu = ais_profile_row(profile, AIS_GPUS, route->gpu);
    return *gpu && mount && (*gpu)->numa_node >= 0 && mount->numa_node >= 0 &&
                   (*gpu)->numa_node != mount->numa_node
               ? mount
               : NULL;
}

static const char *far_message(struct ais_profile *profile, uint64_t bytes,
                               const struct ais_mount *mount, const struct ais_gpu *gpu)
{
    return profile_format(profile,
                          "%s crossed NUMA nodes between storage and GPU: %s is on node %d, and "
                          "GPU %s on node %d.",
                          ais_bytes(bytes).text, mount->path, mount->numa_node, gpu->pci_address,
                          gpu->numa_node);
}

static const char far_remedy[] = "Use a GPU and a drive that are on the same node.";

/* Ordinary reads feed a GPU too: likely so if the one GPU in use was sent most of their bytes. */
static void diagnose_far_reads(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_gpu_copies *sent = NULL;

    for (ais_id id = ais_profile_count(profile, AIS_GPU_COPIES); id; id--) {
        const struct ais_gpu_copies *copies = ais_profile_row(profile, AIS_GPU_COPIES, id);

        if (copies->direction == AIS_TO_GPU && sent)
            return;
        sent = copies->direction == AIS_TO_GPU ? copies : sent;
    }
    if (!sent)
        return;

    const struct ais_gpu *gpu = ais_profile_row(profile, AIS_GPUS, sent->gpu);
    uint64_t from_devices = count_or_zero(ais_profile_totals(profile)->usage.storage_read_bytes);

    for (ais_id id = gpu->numa_node >= 0 ? ais_profile_count(profile, AIS_MOUNTS) : 0; id; id--) {
        const struct ais_mount *mount = ais_profile_row(profile, AIS_MOUNTS, id);
        const struct ais_io *read = &mount->read;

        if (mount->numa_node >= 0 && mount->numa_node != gpu->numa_node &&
            sent->bytes >= read->bytes / 2 && from_devices >= read->bytes / 2 &&
            diagnosis_matters(diagnosis, read->time_ns))
            diagnosis_add(diagnosis,
                          (struct ais_finding){
                              "gpu-remote-storage", far_message(profile, read->bytes, mount, gpu),
                              far_remedy, mount->path, 0, read->time_ns,
                              diagnosis_elapsed(diagnosis, read->time_ns, NULL, NULL)});
    }
}

void diagnose_gpu_distance(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    struct share far = {0};
    const struct ais_gpu *gpu;
    uint64_t all_bytes = 0;

    for (ais_id id = ais_profile_count(profile, AIS_GPU_FILES); id; id--) {
        const struct ais_gpu_file *part = ais_profile_row(profile, AIS_GPU_FILES, id);

        count_add(&all_bytes, part->requests.bytes);
        if (far_mount(profile, part, &gpu))
            add_to_share(&far, part);
    }
    if (!far.worst) {
        diagnose_far_reads(diagnosis);
        return;
    }

    const struct ais_mount *mount = far_mount(profile, far.worst, &gpu);

    if (mount && far.requests.bytes > all_bytes / 4)
        add_finding(diagnosis, "gpu-remote-storage",
                    far_message(profile, far.requests.bytes, mount, gpu), far_remedy, &far);
}
