/* A GPU that stands idle while its program waits for storage. */
#include <ais-stats/gpu.h>
#include <stdlib.h>

#include "analysis/rules.h"

enum {
    LEAST_SPAN_NS = 100 * 1000 * 1000,
    LEAST_DISPATCHES = 4, /* fewer make no loop that a loader could feed */
    LEAST_IDLE_PERCENT = 30,
    MOST_USES = 64,
};

/* What a process had read at an instant, from the points on either side of it. */
struct bracket {
    uint64_t before_ns, before_bytes;
    uint64_t after_ns, after_bytes;
};

static void narrow(struct bracket *bracket, const struct ais_point *point, uint64_t instant_ns)
{
    if (point->time_ns <= instant_ns && point->time_ns >= bracket->before_ns) {
        bracket->before_ns = point->time_ns;
        bracket->before_bytes = point->read_bytes;
    } else if (point->time_ns > instant_ns && point->time_ns < bracket->after_ns) {
        bracket->after_ns = point->time_ns;
        bracket->after_bytes = point->read_bytes;
    }
}

static double bytes_at(const struct bracket *bracket, uint64_t instant_ns)
{
    if (instant_ns <= bracket->before_ns || instant_ns >= bracket->after_ns)
        return (double)(instant_ns <= bracket->before_ns ? bracket->before_bytes
                                                         : bracket->after_bytes);
    return (double)bracket->before_bytes +
           (double)count_difference(bracket->after_bytes, bracket->before_bytes) *
               (double)(instant_ns - bracket->before_ns) /
               (double)(bracket->after_ns - bracket->before_ns);
}

static bool feeds(const struct ais_profile *profile, ais_id id, ais_id user)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    const struct ais_process *parent = ais_profile_row(profile, AIS_PROCESSES, process->parent);

    return id == user || process->parent == user || (parent && parent->parent == user);
}

/*
 * The time that the GPU's process and its workers spent reading between its first and last work.
 * Each one's time is divided as its bytes are, so that loading a model beforehand does not count.
 */
static uint64_t reading_ns(struct ais_profile *profile, const struct ais_gpu_use *use)
{
    ais_id processes = ais_profile_count(profile, AIS_PROCESSES);
    struct bracket(*ends)[2] = calloc(processes + 1, sizeof(*ends));
    double total_ns = 0;

    if (!ends) {
        profile_out_of_memory(profile);
        return 0;
    }
    for (ais_id id = 1; id <= processes; id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        ends[id][0] = ends[id][1] =
            (struct bracket){process->start_ns, 0, process->end_ns, process->read.bytes};
    }
    for (ais_id id = ais_profile_count(profile, AIS_POINTS); id; id--) {
        const struct ais_point *point = ais_profile_row(profile, AIS_POINTS, id);

        if (point->read_bytes != AIS_UNKNOWN) {
            narrow(&ends[point->process][0], point, use->first_ns);
            narrow(&ends[point->process][1], point, use->last_ns);
        }
    }
    for (ais_id id = 1; id <= processes; id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        double bytes = bytes_at(&ends[id][1], use->last_ns) - bytes_at(&ends[id][0], use->first_ns);
        uint64_t wait_ns = count_difference(process->storage_wait_ns, process->write.time_ns);

        if (feeds(profile, id, use->process) && bytes > 0 && bytes <= (double)process->read.bytes)
            total_ns += (double)count_or_zero(wait_ns) * bytes / (double)process->read.bytes;
    }
    free(ends);
    return total_ns < 1e19 ? (uint64_t)total_ns : 0;
}

static bool is_storage_read(const struct survey *survey, const struct ais_sample *sample,
                            const void *unused)
{
    (void)unused;
    return sample->op != AIS_OP_WRITE && sample_is_storage(survey->profile, sample);
}

static void diagnose_use(struct diagnosis *diagnosis, const struct ais_gpu_use *use)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_gpu *gpu = ais_profile_row(profile, AIS_GPUS, use->gpu);
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, use->process);
    const struct ais_run *run = ais_profile_row(profile, AIS_RUNS, process->run);
    uint64_t span_ns = count_or_zero(count_difference(use->last_ns, use->first_ns));
    uint64_t idle_ns = count_difference(span_ns, use->busy_ns);

    /* A window has the busy time of its own span, but the first and last work of the whole run. */
    if ((run && run->window) || use->estimated || span_ns < LEAST_SPAN_NS ||
        count_or_zero(gpu->dispatches) < LEAST_DISPATCHES ||
        idle_ns < span_ns / 100 * LEAST_IDLE_PERCENT)
        return;

    uint64_t wait_ns = reading_ns(profile, use);

    if (wait_ns < idle_ns / 2)
        return;

    struct activity *reads = survey_activities(&diagnosis->survey, is_storage_read, NULL);
    struct activity worst = reads ? reads[0] : (struct activity){0};
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, worst.file);

    free(reads);
    diagnosis_add(
        diagnosis,
        (struct ais_finding){
            "gpu-idle-on-io",
            profile_format(profile,
                           "GPU %s had no work from pid %d for %s of the %s from its first work to "
                           "its last, while about %s of thread time went on waiting for storage.",
                           gpu->pci_address, process->pid, ais_percent(idle_ns, span_ns).text,
                           ais_duration(span_ns).text, ais_duration(wait_ns).text),
            "Read ahead of the GPU with more workers or asynchronous I/O, or keep the data on "
            "faster storage.",
            file ? file->path : profile_text(profile, diagnosis->survey.folders[worst.folder].path),
            worst.site, wait_ns < idle_ns ? wait_ns : idle_ns});
}

/* Each use costs a walk over the timeline, and the ranks of a large job are much alike. */
void diagnose_idle_gpus(struct diagnosis *diagnosis)
{
    ais_id count = ais_profile_count(diagnosis->profile, AIS_GPU_USES);

    for (ais_id id = 1; id <= count; id += 1 + count / MOST_USES)
        diagnose_use(diagnosis, ais_profile_row(diagnosis->profile, AIS_GPU_USES, id));
}
