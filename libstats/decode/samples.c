/* Stacks and their weights, as rows of a profile. */
#include "decode/samples.h"

#include "base/counts.h"
#include "decode/parts.h"
#include "profile/samples.h"
#include "rprof/io.h"
#include "rprof/waits.h"
#include "symbols/symbolizer.h"

enum {
    NOTABLE_UNSAMPLED_NS = 100 * 1000 * 1000,
};

/* What the samples of one segment add up to. */
struct coverage {
    uint64_t weights[SAMPLE_TIME_KINDS][RPROF_OPS];
};

ais_id sampling_stack(struct decoder *decoder, rprof_ref ref)
{
    struct unknown_frame unknown[DEEPEST_STACK];
    unsigned count = 0;
    ais_id stack = 0;
    bool is_known = true;

    /* The innermost known frame is pushed again, since its instruction helps to name the next. */
    while (count < DEEPEST_STACK &&
           snapshot_get(decoder->snapshot, RPROF_FRAMES, ref, &unknown[count].frame,
                        sizeof(struct rprof_frame))) {
        if (is_known && (stack = decoded_id(decoder, ref)))
            break;
        is_known = decoded_id(decoder, ref);
        unknown[count].ref = ref;
        ref = unknown[count++].frame.caller;
    }
    while (count-- > 0) {
        stack = decode_address(decoder, stack, unknown[count].frame.origin,
                               unknown[count].frame.address);
        decoded_remember(decoder, unknown[count].ref, stack);
    }
    return stack;
}

static ais_id stack_or_marker(struct decoder *decoder, ais_id stack)
{
    return stack ? stack : symbolizer_push_marker(decoder->profile, 0, "[unknown]");
}

static struct ais_process *process_row(const struct decoder *decoder)
{
    return profile_edit(decoder->profile, AIS_PROCESSES, decoder->process);
}

static bool is_side_thread(const struct decoder *decoder, rprof_ref writer)
{
    struct rprof_writer first;
    struct cursor at = {0};

    snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &first, sizeof(first));
    return decoded_thread(decoder, writer) != decoded_thread(decoder, at.ref);
}

void sampling_mark_in_flight(const struct decoder *decoder, rprof_ref writer,
                             struct ais_sample *key)
{
    key->side_thread = is_side_thread(decoder, writer);
    key->abandoned = process_row(decoder)->state != AIS_RUNNING;
}

static void add_sample(struct decoder *decoder, const struct cursor *at,
                       const struct rprof_sample *record, enum sample_kind kind,
                       struct coverage *coverage)
{
    struct ais_process *process = process_row(decoder);
    uint64_t count = record->counts[kind % 2], weight = record->weights[kind % 2];

    if (!count || record->op >= RPROF_OPS || record->cause >= RPROF_TIME_CAUSES)
        return;
    coverage->weights[kind][record->op] += weight;
    if (kind == SAMPLE_CPU) {
        process->samples += count;
        process->sampled_cpu_ns += weight;
        process->io_cpu_ns += record->op ? weight : 0;
    }
    if (!decoder->symbolizer)
        return;

    struct ais_sample key = {
        .process = decoder->process,
        .stack = stack_or_marker(decoder, sampling_stack(decoder, record->stack)),
        .op = record->op,
        .file = decoded_file(decoder, record->object),
        .cause = record->cause,
        .estimated = record->estimated,
        .object = decode_object(decoder, record->object),
    };

    causes_relabel(decoder, at->writer, &key, kind, weight);
    key.side_thread = (key.op || key.cause) && is_side_thread(decoder, at->writer);
    key.wait_count = key.wait_ns ? count : 0;
    log_note_sample(decoder, at, kind, profile_sample(decoder->profile, key, kind, count, weight));
}

/* A call is sampled when it returns, which one that hangs never does. */
static void add_calls_in_flight(struct decoder *decoder, struct coverage *coverage)
{
    struct rprof_writer writer;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        if (!writer.call_start_ns || writer.state != RPROF_WRITER_ACTIVE || !writer.call_op ||
            writer.call_op >= RPROF_OPS)
            continue;

        struct ais_sample row = {
            .process = decoder->process,
            .stack = sampling_call_stack(decoder, &writer),
            .op = writer.call_op,
            .file = decoded_file(decoder, writer.call_file),
            .object = decode_object(decoder, writer.call_file),
            .io_ns = time_between(writer.call_start_ns, decoder->end_ns),
        };

        if (row.stack && row.io_ns) {
            coverage->weights[SAMPLE_IO][row.op] += row.io_ns;
            sampling_mark_in_flight(decoder, at.ref, &row);
            causes_relabel(decoder, at.ref, &row, SAMPLE_IO, row.io_ns);
            log_add_in_flight(decoder, at.ref, SAMPLE_IO,
                              profile_add(decoder->profile, AIS_SAMPLES, &row), row.io_ns);
        }
    }
}

static struct ais_sample *marker_row(struct decoder *decoder, const char *marker, unsigned op)
{
    struct ais_sample key = {
        .process = decoder->process,
        .stack = symbolizer_push_marker(decoder->profile, 0, marker),
        .op = op,
    };

    return profile_edit(decoder->profile, AIS_SAMPLES,
                        profile_intern(decoder->profile, AIS_SAMPLES, &key));
}

/* Adds what this segment's images took to load, up to `most_ns`. Returns the row's whole time. */
static uint64_t add_loading(struct decoder *decoder, uint64_t most_ns)
{
    struct rprof_process process = {0};

    snapshot_next(decoder->snapshot, RPROF_PROCESS, &(struct cursor){0}, &process, sizeof(process));
    if (!(process.loading_us && most_ns) && !decoder->owner->shared_key)
        return 0;

    struct ais_sample *row = marker_row(decoder, MARKER_LOADING, AIS_OP_NONE);

    row->cpu_ns += process.loading_us * UINT64_C(1000);
    if (row->cpu_ns > most_ns)
        row->cpu_ns = most_ns;
    return row->cpu_ns;
}

/* The row may stand for several segments, so this replaces what an earlier one worked out. */
static void add_unsampled_cpu(struct decoder *decoder)
{
    const struct ais_process *process = process_row(decoder);
    struct rprof_device device;

    if (process->usage.user_ns == AIS_UNKNOWN || process->usage.system_ns == AIS_UNKNOWN)
        return;

    uint64_t cpu_ns = process->usage.user_ns + process->usage.system_ns;
    uint64_t unsampled_ns = time_between(process->sampled_cpu_ns, cpu_ns);

    unsampled_ns -= add_loading(decoder, unsampled_ns);
    if (unsampled_ns || decoder->owner->shared_key)
        marker_row(decoder, MARKER_UNSAMPLED, AIS_OP_NONE)->cpu_ns = unsampled_ns;
    if (unsampled_ns > NOTABLE_UNSAMPLED_NS && unsampled_ns > cpu_ns / 4 &&
        !decoder->owner->shared_key &&
        snapshot_next(decoder->snapshot, RPROF_DEVICES, &(struct cursor){0}, &device,
                      sizeof(device)))
        profile_gap(
            decoder->profile, "unsampled-cpu", 1,
            "Over a quarter of a process's CPU time is in no sample, and shows as "
            "[unsampled]. Its threads are shorter than the interval (try --interval 500us), "
            "or it blocks or takes SIGURG with its own system calls, as Go does.");
}

void share_unsampled(const uint64_t *times_ns, const uint64_t *sampled_ns, uint64_t *missing_ns,
                     unsigned count)
{
    uint64_t all_ns = 0, all_sampled_ns = 0, short_ns = 0;

    for (unsigned i = 0; i < count; i++) {
        missing_ns[i] = time_between(sampled_ns[i], times_ns[i]);
        all_ns += times_ns[i];
        all_sampled_ns += sampled_ns[i];
        short_ns += missing_ns[i];
    }
    for (unsigned i = 0; i < count; i++)
        missing_ns[i] = count_scaled(missing_ns[i], time_between(all_sampled_ns, all_ns), short_ns);
}

static void add_unsampled_io(struct decoder *decoder, const struct coverage *coverage)
{
    uint64_t missing_ns[RPROF_OPS];

    share_unsampled(decoder->wait_ns, coverage->weights[SAMPLE_IO], missing_ns, RPROF_OPS);
    for (unsigned op = RPROF_OP_READ; op < RPROF_OPS; op++) {
        if (missing_ns[op])
            marker_row(decoder, MARKER_UNSAMPLED, op)->io_ns += missing_ns[op];
    }
}

void sampling_decode(struct decoder *decoder)
{
    struct coverage coverage = {0};
    struct rprof_sample sample;

    for (unsigned kind = 0; kind < RPROF_SAMPLE_KINDS; kind += 2) {
        for (struct cursor at = {0}; snapshot_next(decoder->snapshot, rprof_sample_type(kind), &at,
                                                   &sample, sizeof(sample));) {
            add_sample(decoder, &at, &sample, kind, &coverage);
            if (kind + 1 != RPROF_SAMPLE_HOLD)
                add_sample(decoder, &at, &sample, kind + 1, &coverage);
        }
    }
    if (decoder->symbolizer) {
        add_calls_in_flight(decoder, &coverage);
        add_unsampled_cpu(decoder);
        add_unsampled_io(decoder, &coverage);
        gap_for_unnamed_jit(decoder->profile, decoder->process, decoder->symbolizer,
                            decode_jit_runtime(decoder));
    }
    if (!decoder->owner->shared_key)
        timeline_decode(decoder);
}
