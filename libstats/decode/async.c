/* A process's queues of asynchronous requests. */
#include "decode/decode.h"
#include "decode/parts.h"

#include <ais-stats/async.h>

#include "base/counts.h"
#include "rprof/async.h"
#include "rprof/io.h"

static void add_queue(struct decoder *decoder, const struct rprof_queue *record)
{
    struct ais_profile *profile = decoder->profile;
    ais_id id = profile_add(profile, AIS_QUEUES,
                            &(struct ais_queue){
                                .process = decoder->process,
                                .interface = record->interface,
                                .queues = record->queues,
                                .entries = record->entries,
                                .submitted = record->submitted,
                                .completed = record->completed,
                                .errors = record->errors,
                                .bytes = record->bytes,
                                .other_requests = record->other_requests,
                                .unobserved = record->unobserved,
                                .latency_ns = record->latency_ns,
                                .wait_ns = record->wait_ns,
                                .storage_wait_ns = record->storage_wait_ns,
                                .max_depth = record->max_depth,
                                .file = decoded_file(decoder, record->file),
                            });
    struct ais_queue *queue = profile_edit(profile, AIS_QUEUES, id);
    struct ais_process *process = profile_edit(profile, AIS_PROCESSES, decoder->process);

    decode_buckets(profile, &queue->batch, record->batch, RPROF_DEPTH_BUCKETS);
    decode_buckets(profile, &queue->depth, record->depth, RPROF_DEPTH_BUCKETS);
    decode_buckets(profile, &queue->latency, record->latency, RPROF_LATENCY_BUCKETS);
    count_add(&process->storage_wait_ns, record->storage_wait_ns);
}

void async_decode(struct decoder *decoder)
{
    const struct ais_process *process =
        ais_profile_row(decoder->profile, AIS_PROCESSES, decoder->process);
    struct rprof_queue record;
    uint64_t unfinished = 0, unobserved = 0;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_QUEUES, &at, &record, sizeof(record));) {
        if (record.interface < RPROF_VIA_IO_URING || record.interface > RPROF_VIA_POSIX_AIO)
            continue;
        add_queue(decoder, &record);
        unfinished += record.unfinished;
        count_add(&unobserved, record.unobserved);
    }
    if (unobserved)
        profile_gap(decoder->profile, "ring-unobserved", unobserved,
                    "at least this many asynchronous requests were counted by the kernel alone, so "
                    "their files and bytes are missing: the program sets up or enters its ring "
                    "with system call instructions of its own. Run it with --deep");
    if ((int64_t)unfinished > 0 && process && process->state != AIS_RUNNING)
        profile_gap(decoder->profile, "async-unfinished", unfinished,
                    "asynchronous requests on storage were submitted but not seen to complete, so "
                    "their bytes are missing: the process ended, closed the queue or never asked "
                    "for their results");
}
