/* Turning a program's own metrics into rows. */
#include <ais-stats/counters.h>

#include "decode/parts.h"
#include "rprof/counters.h"
#include "rprof/io.h"

static const char *name_at(const struct decoder *decoder, rprof_ref name)
{
    return profile_text(decoder->profile, snapshot_text(decoder->snapshot, name));
}

static void decode_counters(struct decoder *decoder)
{
    struct rprof_counter counter;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_COUNTERS, &at, &counter, sizeof(counter));)
        profile_add(decoder->profile, AIS_COUNTERS,
                    &(struct ais_counter){name_at(decoder, counter.name), counter.value});
}

/* A later image's records lie further on in the segment, so its values win. */
static void decode_gauges(struct decoder *decoder)
{
    struct rprof_gauge gauge;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_GAUGES, &at, &gauge, sizeof(gauge));)
        profile_add(decoder->profile, AIS_GAUGES,
                    &(struct ais_gauge){
                        .name = name_at(decoder, gauge.name),
                        .process = decoder->process,
                        .value = gauge.value,
                        .min = gauge.value < gauge.least ? gauge.value : gauge.least,
                        .max = gauge.value > gauge.most ? gauge.value : gauge.most,
                    });
}

static void decode_observations(struct decoder *decoder)
{
    struct rprof_observations record;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_OBSERVATIONS, &at, &record, sizeof(record));) {
        ais_id id =
            profile_add(decoder->profile, AIS_OBSERVATIONS,
                        &(struct ais_observations){name_at(decoder, record.name), record.sum});
        struct ais_observations *row = profile_edit(decoder->profile, AIS_OBSERVATIONS, id);

        for (unsigned bucket = 0; bucket < RPROF_ALL_BUCKETS; bucket++) {
            if (record.counts[bucket])
                profile_count(decoder->profile, &row->values, bucket, record.counts[bucket]);
        }
    }
}

static rprof_ref image_of(const struct snapshot *snapshot, rprof_ref writer)
{
    struct rprof_writer slot;

    snapshot_get(snapshot, RPROF_WRITERS, writer, &slot, sizeof(slot));
    return slot.image;
}

/* What the agent would have seen, had it ended a pass in the latest image now. */
static struct rprof_progress final_progress(const struct decoder *decoder,
                                            const struct rprof_process *process)
{
    const struct ais_usage *usage = decoder->owner->usage;
    struct rprof_progress now = {decoder->end_ns,
                                 process->usage.user_ns + process->usage.system_ns};
    struct rprof_cell cell;
    struct rprof_file file;

    if (usage && usage->user_ns != AIS_UNKNOWN && usage->system_ns != AIS_UNKNOWN &&
        usage->user_ns + usage->system_ns > now.cpu_ns)
        now.cpu_ns = usage->user_ns + usage->system_ns;
    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_CELLS, &at, &cell, sizeof(cell));) {
        snapshot_get(decoder->snapshot, RPROF_FILES, cell.file, &file, sizeof(file));
        if ((file.kind == RPROF_KIND_FILE || file.kind == RPROF_KIND_BLOCK) &&
            image_of(decoder->snapshot, at.writer) == process->image)
            *(cell.op == RPROF_OP_READ ? &now.read_bytes : &now.write_bytes) += cell.bytes;
    }
    return now;
}

/* A pass that an exec cut short ends where the next image starts, with nothing known of its cost.
 */
static struct rprof_progress progress_at_exec(const struct snapshot *snapshot,
                                              const struct rprof_phase *phase)
{
    struct rprof_progress then = phase->began;
    struct rprof_image image;

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_IMAGES, &at, &image, sizeof(image));) {
        if (image.start_ns > phase->began.time_ns) {
            then.time_ns = image.start_ns;
            break;
        }
    }
    return then;
}

static void add_span(struct decoder *decoder, const struct rprof_phase_span *span)
{
    const char *name = name_at(decoder, span->name);
    uint64_t start_ns = snapshot_instant(decoder->snapshot, span->start_ns);

    profile_add(decoder->profile, AIS_PHASES, &(struct ais_phase){name, .start_ns = start_ns});
    if (!decoder->owner->shared_key)
        profile_add(decoder->profile, AIS_PHASE_SPANS,
                    &(struct ais_phase_span){decoder->process, (int32_t)span->tid, name, start_ns,
                                             snapshot_instant(decoder->snapshot, span->end_ns)});
}

static void end_pass(struct decoder *decoder, struct rprof_phase *phase, struct rprof_progress end)
{
    uint64_t time_ns = time_between(phase->began.time_ns, end.time_ns);

    phase->spent.time_ns += time_ns;
    phase->spent.cpu_ns += time_between(phase->began.cpu_ns, end.cpu_ns);
    phase->spent.read_bytes += time_between(phase->began.read_bytes, end.read_bytes);
    phase->spent.write_bytes += time_between(phase->began.write_bytes, end.write_bytes);
    add_span(decoder, &(struct rprof_phase_span){phase->name, phase->tid, phase->began.time_ns,
                                                 phase->began.time_ns + time_ns});
}

static void decode_phases(struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct rprof_process process = {0};
    struct rprof_progress final = {0};
    bool has_final = false;
    struct rprof_phase phase;

    snapshot_next(snapshot, RPROF_PROCESS, &(struct cursor){0}, &process, sizeof(process));
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_PHASES, &at, &phase, sizeof(phase));) {
        if (phase.depth && image_of(snapshot, at.writer) != process.image) {
            end_pass(decoder, &phase, progress_at_exec(snapshot, &phase));
        } else if (phase.depth) {
            final = has_final ? final : final_progress(decoder, &process);
            has_final = true;
            end_pass(decoder, &phase, final);
        }
        profile_add(decoder->profile, AIS_PHASES,
                    &(struct ais_phase){
                        .name = name_at(decoder, phase.name),
                        .count = phase.count,
                        .time_ns = phase.spent.time_ns,
                        .cpu_ns = phase.spent.cpu_ns,
                        .read_bytes = phase.spent.read_bytes,
                        .write_bytes = phase.spent.write_bytes,
                    });
    }
}

void counters_decode(struct decoder *decoder)
{
    struct rprof_phase_span span;

    decode_counters(decoder);
    decode_gauges(decoder);
    decode_observations(decoder);
    decode_phases(decoder);
    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_PHASE_SPANS, &at, &span, sizeof(span));)
        add_span(decoder, &span);
}
