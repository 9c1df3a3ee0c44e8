/* Adding each writer's counts to the rows of its file, its thread and its process. */
#include <string.h>

#include <ais-stats/log.h>

#include "base/counts.h"
#include "decode/parts.h"
#include "rprof/folded.h"

/* Calls of one sort, whichever record they come from. */
struct calls {
    ais_id thread;
    ais_id file;
    rprof_ref file_record; /* or 0 */
    unsigned op;
    unsigned interface;
    struct ais_io io;
    struct ais_pattern pattern;
    rprof_ref footprint;
};

static void add_metadata(struct ais_metadata *to, const struct ais_io *io)
{
    metadata_add(to, &(struct ais_metadata){io->ops, io->errors, io->time_ns});
}

static bool thread_waits_for(unsigned interface)
{
    return interface <= RPROF_VIA_COPY || interface == RPROF_VIA_GPU_DIRECT;
}

static struct ais_footprint footprint_of(const struct decoder *decoder, const struct calls *calls)
{
    uint64_t bytes = calls->io.bytes, covered = 0;
    struct rprof_footprint record;

    if (calls->footprint == RPROF_ONE_PASS)
        return (struct ais_footprint){.least_bytes = bytes, .first = 1, .last = bytes};
    if (!snapshot_get(decoder->snapshot, RPROF_FOOTPRINTS, calls->footprint, &record,
                      sizeof(record)) ||
        !record.count || record.count > RPROF_EXTENTS)
        return (struct ais_footprint){.first = 1, .last = INT64_MAX};

    struct ais_footprint footprint = {.skips = record.skips, .first = INT64_MAX};

    for (const struct rprof_extent *at = record.extents; at < record.extents + record.count; at++) {
        count_add(&covered, count_difference(at->end, at->start));
        footprint.first = at->start < footprint.first ? at->start + 1 : footprint.first;
        footprint.last = at->end > footprint.last ? at->end : footprint.last;
    }
    footprint.repeated_bytes = count_difference(bytes, covered);
    footprint.least_bytes = record.scattered ? 0 : covered;
    return footprint;
}

static void add_footprint(struct ais_footprint *sum, struct ais_footprint more)
{
    count_add(&sum->skips, more.skips);
    count_add(&sum->repeated_bytes, more.repeated_bytes);
    if (more.least_bytes > count_or_zero(sum->least_bytes))
        sum->least_bytes = more.least_bytes;
    if (!sum->first || more.first < sum->first)
        sum->first = more.first;
    if (more.last > count_or_zero(sum->last))
        sum->last = more.last;
}

static void add_channel(struct decoder *decoder, const struct calls *calls,
                        const struct ais_file *file)
{
    const char *end = decode_other_end(decoder, calls->file_record);

    if (calls->thread && !calls->io.errors && (*end || file->kind == AIS_KIND_OTHER))
        profile_add(decoder->profile, AIS_CHANNELS,
                    &(struct ais_channel){calls->thread, *end ? end : file->path, calls->op,
                                          calls->io.ops});
}

static void add_transfer(struct decoder *decoder, const struct calls *calls, struct ais_file *file,
                         struct ais_thread *thread)
{
    struct ais_process *process = profile_edit(decoder->profile, AIS_PROCESSES, decoder->process);
    struct ais_transfer transfer = {.file = calls->file, .interface = calls->interface};
    bool read = calls->op == AIS_OP_READ;
    struct ais_pattern *pattern = read ? &file->read_pattern : &file->write_pattern;

    io_add(read ? &file->read : &file->write, &calls->io);
    pattern->sequential += calls->pattern.sequential;
    pattern->unaligned += calls->pattern.unaligned;
    *(read ? &transfer.read : &transfer.write) = calls->io;
    if (calls->interface < RPROF_INTERFACES)
        profile_add(decoder->profile, AIS_TRANSFERS, &transfer);
    if (file->kind >= AIS_KIND_PIPE)
        add_channel(decoder, calls, file);
    if (file->kind == AIS_KIND_SOCKET)
        decode_peer_transfer(decoder, calls->file_record, &transfer,
                             thread_waits_for(calls->interface));

    if (file->kind != AIS_KIND_FILE && file->kind != AIS_KIND_BLOCK)
        return;
    if (calls->io.bytes)
        add_footprint(read ? &file->read_footprint : &file->write_footprint,
                      footprint_of(decoder, calls));
    io_add(read ? &process->read : &process->write, &calls->io);
    if (thread)
        io_add(read ? &thread->read : &thread->write, &calls->io);
}

static void add_calls(struct decoder *decoder, const struct calls *calls)
{
    struct ais_profile *profile = decoder->profile;

    if (calls->op == AIS_OP_WAIT) {
        decode_wait(decoder, calls->thread, calls->op, AIS_KIND_OTHER, calls->io.time_ns);
        return;
    }

    struct ais_file *file = profile_edit(profile, AIS_FILES, calls->file);
    struct ais_thread *thread =
        calls->thread ? profile_edit(profile, AIS_THREADS, calls->thread) : NULL;

    if (thread_waits_for(calls->interface))
        decode_wait(decoder, calls->thread, calls->op, file->kind, calls->io.time_ns);
    if (calls->op == AIS_OP_READ || calls->op == AIS_OP_WRITE) {
        add_transfer(decoder, calls, file, thread);
        return;
    }
    add_metadata(&file->metadata[calls->op - AIS_OP_OPEN], &calls->io);
    if (thread)
        add_metadata(&thread->metadata, &calls->io);
}

static ais_id folded_row(struct decoder *decoder, unsigned kind)
{
    return profile_add(decoder->profile, AIS_FILES,
                       &(struct ais_file){
                           .path = profile_text(decoder->profile, rprof_folded_names[kind]),
                           .kind = kind,
                           .flags = AIS_FILE_FOLDED,
                           .size = AIS_UNKNOWN,
                       });
}

static bool is_known_op(unsigned op)
{
    return op > RPROF_OP_NONE && op < RPROF_OPS;
}

static void decode_cells(struct decoder *decoder, unsigned type)
{
    struct rprof_cell cell;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, type, &at, &cell, sizeof(cell));) {
        if (!cell.ops || !is_known_op(cell.op))
            continue;

        struct calls calls = {
            .thread = decoded_thread(decoder, at.writer),
            .file = decoded_file(decoder, cell.file),
            .file_record = cell.file,
            .op = cell.op,
            .interface = cell.interface,
            .io = {cell.ops, cell.bytes, cell.error ? cell.ops : 0, cell.time_ns},
            .pattern = {cell.sequential, cell.unaligned},
            .footprint = cell.footprint,
        };

        if (!calls.file && cell.op != RPROF_OP_WAIT)
            calls.file = folded_row(decoder, RPROF_KIND_UNKNOWN);
        add_calls(decoder, &calls);
        if (cell.error && cell.op != RPROF_OP_WAIT)
            profile_add(
                decoder->profile, AIS_FAILURES,
                &(struct ais_failure){calls.file, cell.op, cell.error, cell.ops, cell.time_ns});
    }
}

/* The agent's own gap says why, if there was room for it. */
static void ensure_gap(struct decoder *decoder)
{
    struct rprof_gap gap;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_GAPS, &at, &gap, sizeof(gap));) {
        if (strcmp(snapshot_text(decoder->snapshot, gap.id), "segment-full") == 0)
            return;
    }
    profile_gap(decoder->profile, "segment-full", 1,
                "Some calls found no room in the segment: they are in the totals, but on no file "
                "or thread. Raise --max-size, or give --dir a larger file system.");
}

static void decode_overflow(struct decoder *decoder)
{
    struct rprof_overflow record;
    bool overflowed = false;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_OVERFLOW, &at, &record, sizeof(record));) {
        if (!record.ops || !is_known_op(record.op) || record.kind >= RPROF_KINDS)
            continue;
        overflowed = true;
        add_calls(decoder, &(struct calls){
                               .file = folded_row(decoder, record.kind),
                               .op = record.op,
                               .io = {record.ops, record.bytes, record.errors, record.time_ns},
                           });
    }
    if (overflowed)
        ensure_gap(decoder);
}

void decode_buckets(struct ais_profile *profile, struct ais_histogram *histogram,
                    const uint64_t *counts, unsigned buckets)
{
    for (unsigned bucket = 0; bucket < buckets; bucket++) {
        if (counts[bucket])
            profile_count(profile, histogram, bucket, counts[bucket]);
    }
}

static void add_histogram(struct ais_profile *profile, struct ais_distribution key,
                          const struct rprof_histogram *histogram)
{
    struct ais_distribution *row =
        profile_edit(profile, AIS_DISTRIBUTIONS, profile_intern(profile, AIS_DISTRIBUTIONS, &key));

    if (key.op != AIS_OP_SYNC)
        decode_buckets(profile, &row->size, histogram->size, RPROF_SIZE_BUCKETS);
    decode_buckets(profile, &row->latency, histogram->latency, RPROF_LATENCY_BUCKETS);
}

static void decode_histograms(struct decoder *decoder)
{
    struct rprof_histogram histogram;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_HISTOGRAMS, &at, &histogram, sizeof(histogram));) {
        if (!is_known_op(histogram.op) || histogram.kind >= RPROF_KINDS)
            continue;

        struct ais_distribution of_thread = {
            .op = histogram.op,
            .kind = histogram.kind == RPROF_KIND_BLOCK ? AIS_KIND_FILE : histogram.kind,
        };
        struct ais_distribution of_file = of_thread;

        if ((of_thread.thread = decoded_thread(decoder, at.writer)))
            add_histogram(decoder->profile, of_thread, &histogram);
        if ((of_file.file = decoded_file(decoder, histogram.file)))
            add_histogram(decoder->profile, of_file, &histogram);
    }
}

void decode_io(struct decoder *decoder)
{
    decode_cells(decoder, RPROF_CELLS);
    decode_cells(decoder, RPROF_SHORT_CELLS);
    decode_overflow(decoder);
    decode_histograms(decoder);
}
