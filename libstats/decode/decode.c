#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/failure.h"
#include "decode/parts.h"

enum {
    RECORD_ALIGNMENT = 8,
};

static ais_id *place_of(const struct decoder *decoder, rprof_ref ref)
{
    return ref && ref < snapshot_header(decoder->snapshot)->used_bytes
               ? &decoder->ids[ref / RECORD_ALIGNMENT]
               : NULL;
}

/* Files get their rows when they are first used: one that was only named has none. */
ais_id decoded_id(const struct decoder *decoder, rprof_ref ref)
{
    ais_id *id = place_of(decoder, ref);

    if (id && !*id)
        *id = decode_file(decoder, ref);
    return id ? *id : 0;
}

static ais_id checked_id(const struct decoder *decoder, rprof_ref ref, unsigned table)
{
    ais_id id = decoded_id(decoder, ref);

    return id <= ais_profile_count(decoder->profile, table) ? id : 0;
}

ais_id decoded_file(const struct decoder *decoder, rprof_ref ref)
{
    return checked_id(decoder, ref, AIS_FILES);
}

ais_id decoded_thread(const struct decoder *decoder, rprof_ref ref)
{
    return checked_id(decoder, ref, AIS_THREADS);
}

void decoded_remember(const struct decoder *decoder, rprof_ref ref, ais_id id)
{
    ais_id *place = place_of(decoder, ref);

    if (place)
        *place = id;
}

static void decode_gaps(struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct rprof_gap gap;

    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_GAPS, &at, &gap, sizeof(gap));) {
        const char *id = snapshot_text(snapshot, gap.id);
        const char *message = snapshot_text(snapshot, gap.message);

        if (strcmp(id, "incomplete-stacks") == 0 && decode_jit_runtime(decoder) == JIT_JAVA)
            message = "some stacks end early, at [incomplete], in compiled Java code; "
                      "--jit-names or -XX:+PreserveFramePointer completes them";
        if (gap.count)
            profile_gap(decoder->profile, id, gap.count, "%s", message);
    }
}

enum ais_status decode_snapshot(struct decoder *decoder)
{
    struct latest_mount latest_mount = {.directory = ""};
    size_t records = snapshot_header(decoder->snapshot)->used_bytes / RECORD_ALIGNMENT;
    ais_id first_point = (ais_id)ais_profile_count(decoder->profile, AIS_POINTS) + 1;
    enum ais_status status;

    memset(decoder->wait_ns, 0, sizeof(decoder->wait_ns));
    decoder->latest_mount = &latest_mount;
    decoder->ids = calloc(records, sizeof(*decoder->ids));
    if (!decoder->ids) {
        status = fail_errno(ENOMEM, "cannot decode a segment");
    } else if ((status = decode_process(decoder)) == AIS_OK) {
        decode_gaps(decoder);
        decode_threads(decoder);
        decode_io(decoder);
        decode_peers(decoder);
        decode_mappings(decoder);
        decode_calls(decoder);
        decode_waits(decoder);
        sampling_decode(decoder);
        decode_holds(decoder);
        decode_log(decoder);
        decode_causes(decoder);
        decode_heap(decoder);
        usage_history_supply_resident(decoder->owner->history, decoder->profile, first_point);
        async_decode(decoder);
        gpu_decode(decoder);
        counters_decode(decoder);
        coverage_decode(decoder);
        nodes_decode(decoder);
    }
    free(decoder->ids);
    decoder->ids = NULL;
    decoder->latest_mount = NULL;
    return status;
}
