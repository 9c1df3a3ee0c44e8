#include "analysis/rules.h"

#include <ais-stats/async.h>
#include <stdlib.h>

#include "base/counts.h"

enum {
    INTERFACES = AIS_VIA_POSIX_AIO + 1,
    DEEP_QUEUE = 4,
};

struct interface_use {
    uint64_t latency_ns;
    uint64_t wait_ns;
    uint64_t requests;
    uint64_t deep_requests;
};

static bool is_queued_storage(const struct ais_profile *profile,
                              const struct ais_transfer *transfer)
{
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, transfer->file);

    return file && file->kind <= AIS_KIND_BLOCK && transfer->interface >= AIS_VIA_IO_URING &&
           transfer->interface < INTERFACES;
}

static void measure_uses(const struct ais_profile *profile, struct interface_use *uses)
{
    for (ais_id id = ais_profile_count(profile, AIS_QUEUES); id; id--) {
        const struct ais_queue *queue = ais_profile_row(profile, AIS_QUEUES, id);

        if (queue->interface >= INTERFACES || !queue->file)
            continue;
        count_add(&uses[queue->interface].wait_ns, queue->storage_wait_ns);
        count_add(&uses[queue->interface].requests, queue->completed);
        if (count_or_zero(ais_histogram_quantile(&queue->depth, 0.5)) >= DEEP_QUEUE)
            count_add(&uses[queue->interface].deep_requests, queue->completed);
    }
    for (ais_id id = ais_profile_count(profile, AIS_TRANSFERS); id; id--) {
        const struct ais_transfer *transfer = ais_profile_row(profile, AIS_TRANSFERS, id);

        if (is_queued_storage(profile, transfer))
            count_add(&uses[transfer->interface].latency_ns,
                      count_sum(transfer->read.time_ns, transfer->write.time_ns));
    }
}

static void add_share(struct overlap *overlap, const struct ais_io *io,
                      const struct interface_use *use)
{
    if (use->latency_ns > use->wait_ns) {
        double hidden_ns =
            (double)io->time_ns * (1 - (double)use->wait_ns / (double)use->latency_ns);

        count_add(&overlap->hidden_ns, (uint64_t)(hidden_ns < 1e19 ? hidden_ns : 1e19));
    }
    if (use->deep_requests > use->requests / 2)
        count_add(&overlap->deep_ops, io->ops);
}

file_overlap *overlaps_of(const struct ais_profile *profile)
{
    file_overlap *overlaps = calloc(ais_profile_count(profile, AIS_FILES) + 1, sizeof(*overlaps));
    struct interface_use uses[INTERFACES] = {0};

    if (!overlaps || !ais_profile_count(profile, AIS_QUEUES))
        return overlaps;
    measure_uses(profile, uses);
    for (ais_id id = ais_profile_count(profile, AIS_TRANSFERS); id; id--) {
        const struct ais_transfer *transfer = ais_profile_row(profile, AIS_TRANSFERS, id);

        if (is_queued_storage(profile, transfer)) {
            add_share(&overlaps[transfer->file][0], &transfer->read, &uses[transfer->interface]);
            add_share(&overlaps[transfer->file][1], &transfer->write, &uses[transfer->interface]);
        }
    }
    return overlaps;
}
