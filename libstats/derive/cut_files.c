/*
 * The calls on each file in a stretch. Calls are counted without their times, so a file's counts go
 * as its sampled time does. Cached reads are far faster than others, so the bytes are then brought
 * to those of the timeline.
 */
#include <math.h>
#include <stdlib.h>

#include "base/counts.h"
#include "derive/cut.h"

enum {
    KINDS = AIS_KIND_OTHER + 1,
};

/* Of the counts of some calls, and of their time. */
struct fractions {
    double counts;
    double time;
};

static uint64_t part_of(uint64_t whole, double fraction)
{
    if (whole == AIS_UNKNOWN || fraction >= 1)
        return whole;
    return (uint64_t)fmin((double)whole * fraction + 0.5, 0x1p63);
}

static struct ais_io part_of_io(struct ais_io whole, struct fractions part)
{
    return (struct ais_io){part_of(whole.ops, part.counts), part_of(whole.bytes, part.counts),
                           part_of(whole.errors, part.counts), part_of(whole.time_ns, part.time)};
}

static struct ais_pattern part_of_pattern(struct ais_pattern whole, struct fractions part)
{
    return (struct ais_pattern){part_of(whole.sequential, part.counts),
                                part_of(whole.unaligned, part.counts)};
}

/* Which bytes a part of the calls moved is not known, only that they lie within the whole's. */
static struct ais_footprint part_of_footprint(struct ais_footprint whole, struct fractions part)
{
    return (struct ais_footprint){part_of(whole.skips, part.counts), .first = whole.first,
                                  .last = whole.last};
}

static struct fractions fractions_of(const struct cut *cut, const struct ais_file *file,
                                     const struct share *shares, unsigned op)
{
    double part = shares[op].all ? (double)shares[op].inside / (double)shares[op].all : 0;
    bool is_corrected = file_is_storage(file) && op <= AIS_OP_WRITE;

    return (struct fractions){is_corrected ? part * cut->corrections[op - AIS_OP_READ] : part,
                              part};
}

/* Returns whether any call is left. */
static bool scale_file(const struct cut *cut, struct ais_file *file, const struct share *shares)
{
    struct fractions reads = fractions_of(cut, file, shares, AIS_OP_READ);
    struct fractions writes = fractions_of(cut, file, shares, AIS_OP_WRITE);

    file->flags |= AIS_FILE_ESTIMATED;
    file->read = part_of_io(file->read, reads);
    file->write = part_of_io(file->write, writes);
    file->read_pattern = part_of_pattern(file->read_pattern, reads);
    file->write_pattern = part_of_pattern(file->write_pattern, writes);
    file->read_footprint = part_of_footprint(file->read_footprint, reads);
    file->write_footprint = part_of_footprint(file->write_footprint, writes);
    for (unsigned i = 0; i < AIS_METADATA_OPS; i++) {
        struct ais_metadata *calls = &file->metadata[i];
        double part = fractions_of(cut, file, shares, AIS_OP_OPEN + i).time;

        *calls = (struct ais_metadata){part_of(calls->ops, part), part_of(calls->errors, part),
                                       part_of(calls->time_ns, part)};
    }

    struct ais_io left = file_activity(file);

    return left.ops || left.bytes || left.time_ns;
}

bool cut_file(const struct cut *cut, ais_id id, void *row)
{
    struct ais_file *file = row;

    *file = *(const struct ais_file *)ais_profile_row(cut->profile, AIS_FILES, id);
    return scale_file(cut, file, cut->shares.files[id]);
}

bool cut_transfer(const struct cut *cut, ais_id id, void *row)
{
    const struct ais_transfer *whole = ais_profile_row(cut->profile, AIS_TRANSFERS, id);
    const struct ais_file *file = ais_profile_row(cut->profile, AIS_FILES, whole->file);
    const struct share *shares = cut->shares.files[whole->file];
    struct ais_transfer *transfer = row;

    transfer->read = part_of_io(whole->read, fractions_of(cut, file, shares, AIS_OP_READ));
    transfer->write = part_of_io(whole->write, fractions_of(cut, file, shares, AIS_OP_WRITE));
    return file && (transfer->read.ops || transfer->write.ops);
}

static void add_pattern(struct ais_pattern *sum, struct ais_pattern pattern)
{
    count_add(&sum->sequential, pattern.sequential);
    count_add(&sum->unaligned, pattern.unaligned);
}

/* Few of a dataset's files are ever sampled, and they tell when the others were used. */
static void add_unsampled(struct cut *cut, ais_id id)
{
    const struct ais_file *file = ais_profile_row(cut->profile, AIS_FILES, id);
    const struct share *shares = cut->shares.files[id];
    uint32_t folder = cut->survey.folder_of[id];
    bool is_crowded = folder != NO_FOLDER && file->kind == AIS_KIND_FILE &&
                      cut->survey.folders[folder].files >= CROWDED_FOLDER_FILES;
    struct unsampled_calls *calls = &cut->unsampled[is_crowded ? KINDS + folder : file->kind];
    struct ais_file *sum = &calls->sum;

    sum->kind = file->kind;
    if (is_crowded) {
        sum->mount = file->mount;
        for (unsigned op = 0; op < OPS; op++)
            share_add(&calls->shares[op], shares[op]);
    }
    if (!shares[AIS_OP_READ].all) {
        io_add(&sum->read, &file->read);
        add_pattern(&sum->read_pattern, file->read_pattern);
    }
    if (!shares[AIS_OP_WRITE].all) {
        io_add(&sum->write, &file->write);
        add_pattern(&sum->write_pattern, file->write_pattern);
    }
    for (unsigned i = 0; i < AIS_METADATA_OPS; i++) {
        if (!shares[AIS_OP_OPEN + i].all)
            metadata_add(&sum->metadata[i], &file->metadata[i]);
    }
}

static void add_bytes(const struct cut *cut, uint64_t bytes[2], struct ais_file file,
                      const struct share *shares)
{
    if (file_is_storage(&file) && scale_file(cut, &file, shares)) {
        count_add(&bytes[0], file.read.bytes);
        count_add(&bytes[1], file.write.bytes);
    }
}

static void sum_bytes(const struct cut *cut, uint64_t bytes[2])
{
    bytes[0] = bytes[1] = 0;
    for (ais_id id = ais_profile_count(cut->profile, AIS_FILES); id; id--)
        add_bytes(cut, bytes,
                  *(const struct ais_file *)ais_profile_row(cut->profile, AIS_FILES, id),
                  cut->shares.files[id]);
    for (size_t i = 0; i < cut->unsampled_count; i++)
        add_bytes(cut, bytes, cut->unsampled[i].sum, cut->unsampled[i].shares);
}

/* The time on the CPU and in calls, or else the clock's. A thread that only waits makes no call. */
static struct share busy_share(const struct cut *cut)
{
    const struct ais_totals *totals = ais_profile_totals(cut->profile);
    uint64_t end_ns = totals->start_ns + totals_span_ns(totals);
    struct share busy = {0};

    for (ais_id id = ais_profile_count(cut->profile, AIS_PROCESSES); id; id--) {
        share_add(&busy, cut->shares.processes[id].cpu);
        share_add(&busy, cut->shares.processes[id].storage);
    }
    if (busy.all)
        return busy;
    return (struct share){
        ranges_portion(cut->stretch.by_process[0], UINT32_MAX, totals->start_ns, end_ns),
        UINT32_MAX};
}

/* Calls that no sample met go as those of other files do, or the timeline, or else all work. */
static void pace_unsampled(struct cut *cut, const uint64_t moved[2])
{
    const struct ais_totals *totals = ais_profile_totals(cut->profile);
    struct share *shares = cut->shares.files[0], busy = busy_share(cut);

    if (totals->read.bytes)
        shares[AIS_OP_READ] = (struct share){moved[0], totals->read.bytes};
    if (totals->write.bytes)
        shares[AIS_OP_WRITE] = (struct share){moved[1], totals->write.bytes};
    for (unsigned op = 0; op < OPS; op++) {
        if (!shares[op].all)
            shares[op] = busy;
    }
}

/* A folder's files are opened and closed as they are used, so calls with no sample go as the rest.
 */
static void pace_calls(struct unsampled_calls *calls, const struct share *of_all_files)
{
    struct share own = {0};

    for (unsigned op = 0; op < OPS; op++)
        share_add(&own, calls->shares[op]);
    for (unsigned op = 0; op < OPS; op++) {
        if (!calls->shares[op].all)
            calls->shares[op] = own.all ? own : of_all_files[op];
    }
}

bool cut_plan_files(struct cut *cut)
{
    const struct ais_totals *totals = ais_profile_totals(cut->profile);
    uint64_t moved[2] = {0}, placed[2];

    cut->survey.profile = cut->profile;
    if (!survey_folders(&cut->survey))
        return false;
    cut->unsampled_count = KINDS + cut->survey.folder_count;
    if (!(cut->unsampled = calloc(cut->unsampled_count, sizeof(*cut->unsampled))))
        return false;
    for (ais_id id = ais_profile_count(cut->profile, AIS_FILES); id; id--)
        add_unsampled(cut, id);
    for (ais_id id = ais_profile_count(cut->profile, AIS_PROCESSES); id; id--) {
        for (unsigned direction = 0; direction < 2; direction++)
            count_add(&moved[direction], cut_process_transfers(cut, id, direction).bytes);
    }
    pace_unsampled(cut, moved);
    for (size_t i = 0; i < cut->unsampled_count; i++)
        pace_calls(&cut->unsampled[i], cut->shares.files[0]);

    cut->corrections[0] = cut->corrections[1] = 1;
    sum_bytes(cut, placed);
    for (unsigned direction = 0; direction < 2; direction++) {
        if (placed[direction])
            cut->corrections[direction] = (double)moved[direction] / (double)placed[direction];
    }
    /* No file is given more than it had in all, so some bytes may be left. */
    sum_bytes(cut, placed);
    for (unsigned direction = 0; direction < 2; direction++) {
        const struct ais_io *whole = direction ? &totals->write : &totals->read;
        uint64_t bytes = count_difference(moved[direction], placed[direction]);

        cut->leftovers[direction] =
            (struct ais_io){count_scaled(whole->ops, bytes, whole->bytes), bytes};
    }
    return true;
}

void cut_add_unsampled_calls(const struct cut *cut, struct import *import)
{
    struct ais_profile *result = import->profile;

    for (size_t i = 0; i < cut->unsampled_count; i++) {
        struct ais_file file = cut->unsampled[i].sum;

        file.kind = i < KINDS ? i : AIS_KIND_FILE;
        file.size = AIS_UNKNOWN;
        file.mount = import_id(import, AIS_MOUNTS, file.mount);
        scale_file(cut, &file, cut->unsampled[i].shares);
        if (i == AIS_KIND_FILE) {
            io_add(&file.read, &cut->leftovers[0]);
            io_add(&file.write, &cut->leftovers[1]);
        }
        if (!file_activity(&file).ops && !file_activity(&file).bytes)
            continue;
        file.path = i < KINDS ? profile_format(result, "[unsampled %s]", ais_kind_name(i))
                              : profile_format(result, "[unsampled in %s]",
                                               cut->survey.folders[i - KINDS].path);
        profile_add(result, AIS_FILES, &file);
    }
}
