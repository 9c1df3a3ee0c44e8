#include "analysis/patterns.h"

enum {
    SMALL_FILE_BYTES = 128 * 1024,
    SMALL_JUMP_BYTES = 128 * 1024,
    SMALL_COMMIT_BYTES = 1024 * 1024,
    MANY_CALLS = 500,
    MANY_FILES = 200,
    MANY_SYNCS = 32,
    MANY_OPENS = 100,
    MANY_MISALIGNED = 32,
    MANY_STATS = 2000,
    MOST_STEPS = 16,
    STATS_PER_USE = 16,
    WRITES_PER_SYNC = 8,
    SKIPS_PER_RETURN = 16,
    CALLS_PER_OPEN = 4, /* a small file takes a few small calls, whatever the buffer */
};

static const struct ais_io *io_of(const struct ais_file *file, enum ais_op op)
{
    return op == AIS_OP_READ ? &file->read : &file->write;
}

static const struct ais_pattern *pattern_of(const struct ais_file *file, enum ais_op op)
{
    return op == AIS_OP_READ ? &file->read_pattern : &file->write_pattern;
}

static const struct ais_footprint *footprint_of(const struct ais_file *file, enum ais_op op)
{
    return op == AIS_OP_READ ? &file->read_footprint : &file->write_footprint;
}

/* At most so many different bytes were moved. */
static uint64_t distinct_bytes(const struct ais_file *file, enum ais_op op)
{
    const struct ais_footprint *footprint = footprint_of(file, op);
    uint64_t bytes = io_of(file, op)->bytes;
    uint64_t distinct = count_difference(bytes, count_or_zero(footprint->repeated_bytes));
    uint64_t last = count_or_zero(footprint->last), first = count_or_zero(footprint->first);

    /* A window has the repeats of its own span, but not the first pass. */
    if (distinct < count_or_zero(footprint->least_bytes))
        distinct = footprint->least_bytes;
    if (!distinct)
        distinct = bytes;
    /* Processes that share a position each take themselves to begin at 0, and repeat nothing. */
    if (first && first <= last && last - first < distinct && distinct <= bytes / 2)
        distinct = last - first + 1;
    return op == AIS_OP_READ && count_or_zero(file->size) && file->size < distinct ? file->size
                                                                                   : distinct;
}

static const struct ais_metadata *calls_of(const struct ais_file *file, enum ais_op op)
{
    return &file->metadata[op - AIS_OP_OPEN];
}

static struct evidence evidence_of(const struct ais_io *io, uint64_t faults)
{
    return (struct evidence){1, io->ops, io->bytes, io->time_ns, faults};
}

static void add_open_time(struct evidence *evidence, const struct ais_file *file)
{
    count_add(&evidence->time_ns, calls_of(file, AIS_OP_OPEN)->time_ns);
    count_add(&evidence->time_ns, calls_of(file, AIS_OP_CLOSE)->time_ns);
}

static const char *calls_words(enum ais_op op)
{
    return op == AIS_OP_READ ? "reads from" : "writes to";
}

static uint64_t average(uint64_t sum, uint64_t count)
{
    return count ? sum / count : 0;
}

static bool is_busy(const struct ais_file *file, const struct ais_io *io)
{
    return io->bytes && io->ops / CALLS_PER_OPEN > calls_of(file, AIS_OP_OPEN)->ops;
}

static bool shows_small_calls(const struct ais_file *file, enum ais_op op,
                              struct evidence *evidence)
{
    const struct ais_io *io = io_of(file, op);

    *evidence = evidence_of(io, 0);
    return is_busy(file, io) && average(io->bytes, io->ops) < SMALL_CALL_BYTES;
}

const char *explain_small_calls(struct ais_profile *profile, enum ais_op op, const char *subject,
                                const struct evidence *evidence)
{
    if (evidence->ops < MANY_CALLS)
        return NULL;
    return profile_format(
        profile, "%s %s %s moved only %s each on average.", ais_count(evidence->ops).text,
        calls_words(op), subject,
        ais_bytes(average(evidence->bytes + evidence->ops / 2, evidence->ops)).text);
}

/* To read a small file whole, time after time, is rereading instead. */
static bool shows_reopening(const struct ais_file *file, enum ais_op op, struct evidence *evidence)
{
    const struct ais_io *io = io_of(file, op);
    uint64_t opens = calls_of(file, AIS_OP_OPEN)->ops;

    if (opens < MANY_OPENS || io->ops < opens / 2 || !io->bytes || is_busy(file, io) ||
        io->bytes / io->ops >= SMALL_CALL_BYTES ||
        (op == AIS_OP_READ && io->bytes / 2 >= count_or_zero(file->size)))
        return false;
    *evidence = evidence_of(io, opens);
    add_open_time(evidence, file);
    return true;
}

static const char *explain_opens(struct ais_profile *profile, enum ais_op op, const char *subject,
                                 const struct evidence *evidence)
{
    return profile_format(profile, "%s %s opened %s times, to %s only %s each time on average.",
                          subject, evidence->files > 1 ? "were" : "was",
                          ais_count(evidence->faults).text, ais_op_name(op),
                          ais_bytes(average(evidence->bytes, evidence->faults)).text);
}

static const char *explain_reopening(struct ais_profile *profile, enum ais_op op,
                                     const char *subject, const struct evidence *evidence)
{
    return evidence->ops < MANY_CALLS ? NULL : explain_opens(profile, op, subject, evidence);
}

static bool shows_small_file(const struct ais_file *file, enum ais_op op, struct evidence *evidence)
{
    const struct ais_io *io = io_of(file, op);
    uint64_t opens = calls_of(file, AIS_OP_OPEN)->ops;
    uint64_t bytes = count_sum(file->read.bytes, file->write.bytes);

    /* A file that is both read and written counts once, as whichever moved more. */
    if (!io->bytes || !opens || bytes / opens >= SMALL_FILE_BYTES ||
        (file->read.bytes >= file->write.bytes) != (op == AIS_OP_READ))
        return false;
    *evidence = (struct evidence){1, io->ops, io->bytes, file_activity(file).time_ns, opens};
    return true;
}

static const char *explain_small_files(struct ais_profile *profile, enum ais_op op,
                                       const char *subject, const struct evidence *evidence)
{
    return evidence->files < MANY_FILES ? NULL : explain_opens(profile, op, subject, evidence);
}

static bool shows_rereading(const struct ais_file *file, enum ais_op op, struct evidence *evidence)
{
    const struct ais_io *io = io_of(file, op);
    uint64_t distinct = distinct_bytes(file, op);

    /* What was written over meanwhile is not the same data. */
    if (!distinct || io->bytes / 2 < distinct ||
        (file->write.bytes > distinct && file->write.bytes > count_or_zero(file->size)))
        return false;
    *evidence = evidence_of(io, io->bytes - distinct);
    evidence->doubts = count_or_zero(file->read_footprint.least_bytes) < distinct - distinct / 16;
    /* A small file that is opened for every pass costs more to open than to read. */
    add_open_time(evidence, file);
    evidence->time_ns -=
        (uint64_t)((double)evidence->time_ns * (double)distinct / (double)io->bytes);
    return true;
}

/* How many different programs read so much, counting no further than a script is likely to have. */
static uint64_t programs_that_read(const struct ais_profile *profile, uint64_t bytes)
{
    const char *programs[MOST_STEPS];
    size_t count = 0;

    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id && count < MOST_STEPS; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        size_t i = 0;

        while (i < count && programs[i] != process->executable)
            i++;
        if (i == count && count_or_zero(process->read.bytes) >= bytes)
            programs[count++] = process->executable;
    }
    return count;
}

static const char *explain_rereading(struct ais_profile *profile, enum ais_op op,
                                     const char *subject, const struct evidence *evidence)
{
    uint64_t distinct = evidence->bytes - evidence->faults;
    uint64_t passes = average(evidence->bytes + distinct / 2, distinct);

    (void)op;
    /* The steps of a script each have to read their input. */
    if (passes <= programs_that_read(profile, distinct))
        return NULL;
    if (evidence->faults < SMALL_COMMIT_BYTES && evidence->ops < MANY_CALLS)
        return NULL;
    if (evidence->doubts)
        return profile_format(profile, "%s was read from no more than %s in %s: %s times as much.",
                              ais_bytes(evidence->bytes).text, ais_bytes(distinct).text, subject,
                              ais_count(passes).text);
    return profile_format(profile, "The same %s in %s was read %s times over, %s in all.",
                          ais_bytes(distinct).text, subject, ais_count(passes).text,
                          ais_bytes(evidence->bytes).text);
}

static bool shows_syncing(const struct ais_file *file, enum ais_op op, struct evidence *evidence)
{
    const struct ais_io *io = io_of(file, op);
    const struct ais_metadata *syncs = calls_of(file, AIS_OP_SYNC);
    uint64_t commits = file->flags & AIS_FILE_SYNCHRONOUS ? io->ops : syncs->ops;

    *evidence = evidence_of(io, commits);
    count_add(&evidence->time_ns, syncs->time_ns);
    return commits && io->ops && io->ops / WRITES_PER_SYNC <= commits &&
           io->bytes / commits < SMALL_COMMIT_BYTES;
}

static const char *explain_syncing(struct ais_profile *profile, enum ais_op op, const char *subject,
                                   const struct evidence *evidence)
{
    (void)op;
    if (evidence->faults < MANY_SYNCS)
        return NULL;
    return profile_format(profile, "%s writes to %s were synced %s times, once every %s.",
                          ais_count(evidence->ops).text, subject, ais_count(evidence->faults).text,
                          ais_bytes(average(evidence->bytes, evidence->faults)).text);
}

static bool shows_jumping(const struct ais_file *file, enum ais_op op, struct evidence *evidence)
{
    const struct ais_io *io = io_of(file, op);
    uint64_t in_order = count_sum(pattern_of(file, op)->sequential, io->errors);
    const struct ais_footprint *footprint = footprint_of(file, op);
    uint64_t distinct = distinct_bytes(file, op);

    if (!is_busy(file, io) || in_order > io->ops / 4 || io->bytes / io->ops >= SMALL_JUMP_BYTES ||
        file->flags & AIS_FILE_ESTIMATED || pattern_of(file, op)->sequential == AIS_UNKNOWN)
        return false;
    /* A scan that only skips ahead is sorted already. */
    if (count_sum(in_order, count_or_zero(footprint->skips)) > io->ops - io->ops / SKIPS_PER_RETURN)
        return false;
    /* Within a small file, or among a few places that are used again and again, order is moot. */
    if ((op == AIS_OP_READ && file->size < SMALL_COMMIT_BYTES) ||
        (distinct < SMALL_COMMIT_BYTES && distinct <= io->bytes / 2))
        return false;
    *evidence = evidence_of(io, io->ops - in_order);
    return true;
}

static const char *explain_jumping(struct ais_profile *profile, enum ais_op op, const char *subject,
                                   const struct evidence *evidence)
{
    if (evidence->ops < MANY_CALLS)
        return NULL;
    return profile_format(
        profile, "%s of the %s %s %s were out of sequence, and moved %s each on average.",
        ais_percent(evidence->faults, evidence->ops).text, ais_count(evidence->ops).text,
        calls_words(op), subject, ais_bytes(average(evidence->bytes, evidence->ops)).text);
}

static bool shows_misalignment(const struct ais_file *file, enum ais_op op,
                               struct evidence *evidence)
{
    const struct ais_io *io = io_of(file, op);
    uint64_t unaligned = pattern_of(file, op)->unaligned;

    /* Each pass over a file may end in one short call. */
    if (!(file->flags & AIS_FILE_DIRECT) || unaligned <= io->ops / 4 ||
        unaligned / 2 <= calls_of(file, AIS_OP_OPEN)->ops)
        return false;
    *evidence = evidence_of(io, unaligned);
    return true;
}

/* A file is marked as direct by any open. Another process may have read it from the page cache. */
static bool came_from_cache(const struct ais_profile *profile, uint64_t bytes)
{
    uint64_t from_devices = count_or_zero(ais_profile_totals(profile)->usage.storage_read_bytes);

    return ais_profile_count(profile, AIS_PROCESSES) > 1 && from_devices &&
           from_devices < bytes / 4 * 3;
}

static const char *explain_misalignment(struct ais_profile *profile, enum ais_op op,
                                        const char *subject, const struct evidence *evidence)
{
    if (evidence->faults < MANY_MISALIGNED ||
        (op == AIS_OP_READ && came_from_cache(profile, evidence->bytes)))
        return NULL;
    return profile_format(profile, "%s of the %s direct %s %s were not aligned to 4 KiB.",
                          ais_count(evidence->faults).text, ais_count(evidence->ops).text,
                          calls_words(op), subject);
}

static bool shows_polling(const struct ais_file *file, enum ais_op op, struct evidence *evidence)
{
    const struct ais_metadata *stats = calls_of(file, op);
    uint64_t uses =
        count_sum(calls_of(file, AIS_OP_OPEN)->ops, count_sum(file->read.ops, file->write.ops));

    *evidence = (struct evidence){1, stats->ops, 0, stats->time_ns};
    return stats->errors < stats->ops / 2 && stats->ops / STATS_PER_USE > uses;
}

static const char *explain_polling(struct ais_profile *profile, enum ais_op op, const char *subject,
                                   const struct evidence *evidence)
{
    (void)op;
    if (evidence->ops < MANY_STATS)
        return NULL;
    return profile_format(
        profile, "%s %s checked with stat %s times, but seldom opened, read or written.", subject,
        evidence->files > 1 ? "were" : "was", ais_count(evidence->ops).text);
}

enum {
    READS = 1 << AIS_OP_READ | 1 << AIS_OP_WAIT,
    WRITES = 1 << AIS_OP_WRITE | 1 << AIS_OP_WAIT,
    LOOKUPS = 1 << AIS_OP_OPEN | 1 << AIS_OP_STAT | 1 << AIS_OP_CLOSE,
    SYNCS = 1 << AIS_OP_SYNC,
};

const struct pattern patterns[] = {
    {"small-io", READS, AIS_OP_READ, shows_small_calls, explain_small_calls, SMALL_READS_REMEDY},
    {"small-io", WRITES, AIS_OP_WRITE, shows_small_calls, explain_small_calls, SMALL_WRITES_REMEDY},
    {"small-io", READS | LOOKUPS, AIS_OP_READ, shows_reopening, explain_reopening,
     "Keep the file open, and read more at a time.", .needs_own_code = true},
    {"small-io", WRITES | LOOKUPS, AIS_OP_WRITE, shows_reopening, explain_reopening,
     "Keep the file open, and gather the writes in a buffer.", .needs_own_code = true},
    {"many-small-files", READS | LOOKUPS, AIS_OP_READ, shows_small_file, explain_small_files,
     "Pack them into a few large files, such as tar shards, and keep those open.",
     .needs_own_code = true},
    {"many-small-files", WRITES | LOOKUPS, AIS_OP_WRITE, shows_small_file, explain_small_files,
     "Append the records to a few large files, and keep those open.", .needs_own_code = true},
    {"repeated-reads", READS, AIS_OP_READ, shows_rereading, explain_rereading,
     "Read it once and keep it in memory, or map it and share it between processes.",
     .decoding_remedy =
         "The time goes to decoding it again, as a compressed stream must after "
         "each backward seek. Decode it once and keep the result, or read it in order.",
     .needs_own_code = true},
    {"sync-per-write", WRITES | SYNCS, AIS_OP_WRITE, shows_syncing, explain_syncing,
     "Sync once for a batch of writes; in a database, put many changes in one transaction."},
    {"random-access", READS, AIS_OP_READ, shows_jumping, explain_jumping,
     "Sort the requests by offset, read larger blocks and shuffle in memory, or keep many in "
     "flight.",
     .cured_by_depth = true},
    {"random-access", WRITES, AIS_OP_WRITE, shows_jumping, explain_jumping,
     "Sort the writes by offset, or append them to a log.", .cured_by_depth = true},
    {"misaligned-direct-io", READS, AIS_OP_READ, shows_misalignment, explain_misalignment,
     ALIGNMENT_REMEDY},
    {"misaligned-direct-io", WRITES, AIS_OP_WRITE, shows_misalignment, explain_misalignment,
     ALIGNMENT_REMEDY},
    {"repeated-stats", 1 << AIS_OP_STAT, AIS_OP_STAT, shows_polling, explain_polling,
     "Remember the answer, or wait for a change with inotify."},
};

const size_t pattern_count = sizeof(patterns) / sizeof(patterns[0]);
