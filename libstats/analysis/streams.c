/* Small calls on what is not storage, where their time is surely not a wait for the other end. */
#include <string.h>

#include "analysis/patterns.h"

enum {
    MANY_STREAM_CALLS = 10000, /* messages and wake-ups are small by nature, but seldom so many */
};

static bool never_waits(const struct ais_file *file)
{
    return strcmp(file->path, "/dev/zero") == 0 || strcmp(file->path, "/dev/null") == 0 ||
           strcmp(file->path, "/dev/urandom") == 0;
}

static uint64_t stake_ns(const struct ais_profile *profile, const struct ais_file *file,
                         enum ais_op op, const struct ais_io *io)
{
    if (file->kind == AIS_KIND_DEVICE)
        return never_waits(file) ? io->time_ns : 0;

    /* A pipe's reader gets what it is sent. Of the writes, few find the pipe full. */
    const struct ais_distribution *writes = ais_profile_distribution(profile, 0, 0, op, file->kind);
    if (op != AIS_OP_WRITE || !writes)
        return 0;

    uint64_t usual_ns = ais_histogram_quantile(&writes->latency, 0.5);
    return usual_ns < io->time_ns / io->ops ? usual_ns * io->ops : io->time_ns;
}

static bool is_call_on(const struct survey *survey, const struct ais_sample *sample,
                       const void *context)
{
    const struct suspect *suspect = context;

    (void)survey;
    return sample->op <= AIS_OP_WRITE && suspect->ops >> sample->op & 1 &&
           sample->file == suspect->file;
}

static void diagnose_stream(struct diagnosis *diagnosis, ais_id id, enum ais_op op)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, id);
    const struct ais_io *io = op == AIS_OP_READ ? &file->read : &file->write;

    if (count_or_zero(io->ops) < MANY_STREAM_CALLS || !io->bytes ||
        io->bytes / io->ops >= SMALL_CALL_BYTES)
        return;

    uint64_t time_ns = stake_ns(profile, file, op, io);
    struct evidence evidence = {1, io->ops, io->bytes};

    if (diagnosis_matters(diagnosis, time_ns))
        diagnosis_add_cost(diagnosis,
                           (struct ais_finding){
                               "small-io", explain_small_calls(profile, op, file->path, &evidence),
                               op == AIS_OP_READ ? SMALL_READS_REMEDY : SMALL_WRITES_REMEDY,
                               file->path, 0, time_ns},
                           time_ns, is_call_on, (struct suspect){1 << op, .file = id});
}

void diagnose_streams(struct diagnosis *diagnosis)
{
    const struct ais_totals *totals = ais_profile_totals(diagnosis->profile);
    uint64_t calls = count_sum(
        totals->kind_write[AIS_KIND_PIPE].ops,
        count_sum(totals->kind_read[AIS_KIND_DEVICE].ops, totals->kind_write[AIS_KIND_DEVICE].ops));

    if (calls < MANY_STREAM_CALLS)
        return;
    for (ais_id id = ais_profile_count(diagnosis->profile, AIS_FILES); id; id--) {
        const struct ais_file *file = ais_profile_row(diagnosis->profile, AIS_FILES, id);

        if (file->kind == AIS_KIND_PIPE || file->kind == AIS_KIND_DEVICE) {
            diagnose_stream(diagnosis, id, AIS_OP_READ);
            diagnose_stream(diagnosis, id, AIS_OP_WRITE);
        }
    }
}
