/* Threads, their time, and the calls that they are in. */
#include <stdio.h>
#include <string.h>

#include <ais-stats/waits.h>

#include "base/counts.h"
#include "decode/parts.h"
#include "rprof/waits.h"

bool decode_has_causes(const struct decoder *decoder)
{
    int minor = snapshot_header(decoder->snapshot)->minor;

    return minor >= RPROF_MINOR_WITH_WAITS;
}

static ais_id add_thread(struct decoder *decoder, rprof_ref ref, const struct rprof_writer *writer)
{
    struct ais_profile *profile = decoder->profile;
    bool shared = decoder->owner->shared_key;
    char name[sizeof(writer->name) + 1] = "";
    uint64_t lifetime_ns = writer->earlier_ns;

    memcpy(name, writer->name, sizeof(writer->name));
    if (writer->state == RPROF_WRITER_ACTIVE)
        lifetime_ns += time_between(writer->since_ns, decoder->end_ns);

    struct ais_thread row = {
        .process = decoder->process,
        .slot = shared ? 0 : ref,
        .tid = shared ? -1 : (int32_t)writer->tid,
        .name = profile_text(profile, name),
        .threads = writer->threads,
        .thread_ns = lifetime_ns,
        .cpu_ns = writer->cpu_ns,
        .call_cpu_ns = decode_has_causes(decoder) ? 0 : AIS_UNKNOWN,
        .start_ns = snapshot_instant(decoder->snapshot, writer->since_ns),
    };

    /* The end of a thread that took over a slot is not recorded. */
    if (writer->state == RPROF_WRITER_ACTIVE)
        row.end_ns = snapshot_instant(decoder->snapshot, decoder->end_ns);
    else if (writer->threads == 1)
        row.end_ns = count_sum(row.start_ns, lifetime_ns);

    struct ais_process *process = profile_edit(profile, AIS_PROCESSES, decoder->process);

    process->threads += writer->threads;
    process->thread_ns += lifetime_ns;
    return profile_add(profile, AIS_THREADS, &row);
}

/* The writer that had this thread before it ran another program, or 0. */
static rprof_ref before_exec(const struct decoder *decoder, const struct rprof_writer *writer)
{
    struct rprof_writer first;
    struct cursor at = {0};

    snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &first, sizeof(first));
    return first.image != writer->image &&
                   writer->tid == snapshot_header(decoder->snapshot)->owner.pid
               ? at.ref
               : 0;
}

/* A process that was killed last read the kernel's counts at a point, its threads at a tick. */
static void catch_up_cpu_time(struct decoder *decoder, uint64_t threads_ns)
{
    struct ais_process *process = profile_edit(decoder->profile, AIS_PROCESSES, decoder->process);
    struct ais_usage *usage = &process->usage;

    if (process->state == AIS_EXITED || usage->user_ns == AIS_UNKNOWN ||
        usage->system_ns == AIS_UNKNOWN)
        return;

    uint64_t known_ns = usage->user_ns + usage->system_ns;

    if (known_ns && threads_ns > known_ns) {
        usage->system_ns = (unsigned __int128)usage->system_ns * threads_ns / known_ns;
        usage->user_ns = threads_ns - usage->system_ns;
    }
}

void decode_threads(struct decoder *decoder)
{
    struct rprof_writer writer;
    uint64_t cpu_ns = 0;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        /* What a signal handler did, its thread did. */
        if (writer.state == RPROF_WRITER_NESTED) {
            decoded_remember(decoder, at.ref, decoded_thread(decoder, writer.outer));
            continue;
        }

        rprof_ref earlier = before_exec(decoder, &writer);

        if (earlier && writer.threads)
            writer.threads--;
        decoded_remember(decoder, at.ref, add_thread(decoder, earlier ? earlier : at.ref, &writer));
        cpu_ns += writer.cpu_ns;
    }
    catch_up_cpu_time(decoder, cpu_ns);
}

void decode_wait(struct decoder *decoder, ais_id thread, unsigned op, unsigned kind,
                 uint64_t time_ns)
{
    struct ais_process *process = profile_edit(decoder->profile, AIS_PROCESSES, decoder->process);

    decoder->wait_ns[op] += time_ns;
    process->io_wait_ns += time_ns;
    if (op != AIS_OP_WAIT && kind <= AIS_KIND_DIRECTORY)
        process->storage_wait_ns += time_ns;
    if (!thread || !time_ns)
        return;

    struct ais_thread *row = profile_edit(decoder->profile, AIS_THREADS, thread);
    struct ais_thread_cause part = {
        thread, rprof_cause_of_call(op == AIS_OP_WAIT ? RPROF_KIND_UNKNOWN : kind),
        .recorded_ns = time_ns};

    row->io_wait_ns += time_ns;
    if (decode_has_causes(decoder))
        profile_add(decoder->profile, AIS_THREAD_CAUSES, &part);
}

/* Only the kernel knows yet what an open is waiting on, and stat could hang as the open does. */
static bool waits_for_fifo(const struct decoder *decoder, const struct rprof_writer *writer)
{
    char path[64], function[32];

    snprintf(path, sizeof(path), "/proc/%d/task/%u/wchan", decoder->owner->pid, writer->tid);

    FILE *wchan = writer->call_op == AIS_OP_OPEN ? fopen(path, "re") : NULL;
    bool known = wchan && fgets(function, sizeof(function), wchan);

    if (wchan)
        fclose(wchan);
    return known &&
           (strcmp(function, "wait_for_partner") == 0 || strcmp(function, "fifo_open") == 0);
}

static void add_call(struct decoder *decoder, rprof_ref ref, const struct rprof_writer *writer)
{
    const struct ais_process *process =
        ais_profile_row(decoder->profile, AIS_PROCESSES, decoder->process);
    uint64_t elapsed_ns = time_between(writer->call_start_ns, decoder->end_ns);
    struct ais_call call = {
        .process = decoder->process,
        .tid = (int32_t)writer->tid,
        .op = writer->call_op,
        .interface =
            writer->call_interface < RPROF_INTERFACES ? writer->call_interface : AIS_VIA_POSIX,
        .file = decoded_file(decoder, writer->call_file),
        .elapsed_ns = decoder->end_known ? elapsed_ns : AIS_UNKNOWN,
    };
    const struct ais_file *file = ais_profile_row(decoder->profile, AIS_FILES, call.file);

    if (file && file->kind == AIS_KIND_UNKNOWN && waits_for_fifo(decoder, writer))
        ((struct ais_file *)profile_edit(decoder->profile, AIS_FILES, call.file))->kind =
            AIS_KIND_PIPE;
    decode_wait(decoder, decoded_thread(decoder, ref), call.op, file ? file->kind : AIS_KIND_OTHER,
                elapsed_ns);
    /* A program that exits means to leave its other threads where they are. */
    if (!process || process->state == AIS_EXITED || decoder->owner->shared_key)
        return;
    call.stack = sampling_call_stack(decoder, writer);
    profile_add(decoder->profile, AIS_CALLS, &call);
}

void decode_calls(struct decoder *decoder)
{
    struct rprof_writer writer;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        if (writer.call_start_ns && writer.state == RPROF_WRITER_ACTIVE && writer.call_op &&
            writer.call_op <= AIS_OP_WAIT)
            add_call(decoder, at.ref, &writer);
    }
}
