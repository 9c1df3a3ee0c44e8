/* Time that threads lost without making a call: for want of a CPU, and in faults on mapped files.
 */
#include <stdlib.h>

#include <ais-stats/waits.h>

#include "analysis/rules.h"

enum {
    LEAST_QUEUED_NS = 500 * 1000 * 1000,
    LEAST_CPU_NS = 200 * 1000 * 1000,
    /* Any job can be held up by its neighbours for a moment. */
    LEAST_CPU_BESIDE_OTHERS_NS = 1000 * 1000 * 1000,
    LEAST_FAULT_NS = 50 * 1000 * 1000,
};

/* By how much the runnable threads must outnumber the CPUs for that to be the reason. */
#define CLEAR_EXCESS 1.2

struct demand {
    uint64_t cpu_ns;
    uint64_t queued_ns;
    double pool_threads; /* of `limited`, each by the share of its life that it was runnable */
    const struct ais_process *limited; /* the busiest process whose limits are known */
};

static uint64_t runnable_ns(const struct ais_process *process)
{
    return count_sum(count_or_zero(process->cause_ns[AIS_TIME_CPU]),
                     process->cause_ns[AIS_TIME_RUN_QUEUE]);
}

static void add_process(struct demand *demand, const struct ais_process *process)
{
    /* From outside, the kernel's count may go back further than the causes do. */
    count_add(&demand->cpu_ns,
              process->outside ? process->cause_ns[AIS_TIME_CPU] : process_cpu_ns(process));
    count_add(&demand->queued_ns, process->cause_ns[AIS_TIME_RUN_QUEUE]);
    if (process->cpus > 0 &&
        (!demand->limited || runnable_ns(process) > runnable_ns(demand->limited)))
        demand->limited = process;
}

/* A pool may be busy for only part of a run. Threads with slots of their own have overlapped. */
static void add_threads(const struct ais_profile *profile, struct demand *demands)
{
    for (ais_id id = ais_profile_count(profile, AIS_THREAD_CAUSES); id; id--) {
        const struct ais_thread_cause *part = ais_profile_row(profile, AIS_THREAD_CAUSES, id);
        const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, part->thread);
        const struct ais_process *process =
            thread ? ais_profile_row(profile, AIS_PROCESSES, thread->process) : NULL;

        if (process && process == demands[process->run].limited && thread->thread_ns &&
            (part->cause == AIS_TIME_CPU || part->cause == AIS_TIME_RUN_QUEUE))
            demands[process->run].pool_threads += (double)part->time_ns / (double)thread->thread_ns;
    }
}

static bool is_queued(const struct survey *survey, const struct ais_sample *sample,
                      const void *suspect)
{
    const struct ais_process *process =
        ais_profile_row(survey->profile, AIS_PROCESSES, sample->process);

    return !sample->op && (!sample->cause || sample->cause == AIS_TIME_RUN_QUEUE) && process &&
           process->run == ((const struct suspect *)suspect)->run;
}

struct reason {
    const char *evidence; /* NULL if there is none */
    const char *remedy;
    double own_ns; /* how long the job would wait even on an idle machine */
};

static double own_wait_ns(const struct demand *demand, double wanted, double cpus)
{
    return wanted > CLEAR_EXCESS * cpus ? (double)demand->cpu_ns * (wanted / cpus - 1) : 0;
}

static struct reason own_reason(struct ais_profile *profile, const struct demand *demand,
                                uint64_t elapsed_ns)
{
    const struct ais_process *limits = demand->limited;
    double used = (double)demand->cpu_ns / (double)elapsed_ns;
    double wanted = used + (double)demand->queued_ns / (double)elapsed_ns;
    double quota = limits->quota_millicpus / 1000.0;

    if (wanted < demand->pool_threads)
        wanted = demand->pool_threads;
    /* Then its processes have different limits. */
    if (used > CLEAR_EXCESS * limits->cpus)
        return (struct reason){0};
    if (quota > 0 && quota < limits->cpus)
        return (struct reason){
            profile_format(profile, "its cgroup's quota is %d%% of one CPU",
                           limits->quota_millicpus / 10),
            "Raise the quota (cpu.max, docker --cpus, a pod's CPU limit), or size thread pools to "
            "it.",
            own_wait_ns(demand, wanted, quota)};
    if (limits->cpus < limits->host_cpus)
        return (struct reason){
            profile_format(profile,
                           "about %.0f were runnable at once, but its affinity mask allows %d "
                           "of %d CPUs",
                           wanted, limits->cpus, limits->host_cpus),
            "Widen the mask (taskset, cpuset, mpirun --bind-to, srun --cpus-per-task), or use "
            "fewer threads.",
            own_wait_ns(demand, wanted, limits->cpus)};
    return (struct reason){
        profile_format(profile, "about %.0f were runnable at once, on %d CPU%s", wanted,
                       limits->cpus, limits->cpus == 1 ? "" : "s"),
        "Use no more threads or workers than CPUs (OMP_NUM_THREADS, a pool's size), or a larger "
        "machine.",
        own_wait_ns(demand, wanted, limits->cpus)};
}

static struct reason reason_for(struct ais_profile *profile, const struct demand *demand,
                                uint64_t elapsed_ns)
{
    struct reason reason = own_reason(profile, demand, elapsed_ns);

    if (reason.own_ns < LEAST_QUEUED_NS)
        return (struct reason){demand->cpu_ns < LEAST_CPU_BESIDE_OTHERS_NS
                                   ? NULL
                                   : "its own threads do not explain that, so other programs are "
                                     "likely to hold the CPUs",
                               "See with top what else runs there, and move it or this job."};
    if (reason.own_ns < (double)demand->queued_ns / 2)
        reason.evidence = profile_format(
            profile, "%s, and other programs are likely to have run there too", reason.evidence);
    return reason;
}

static void diagnose_run(struct diagnosis *diagnosis, ais_id id, const struct demand *demand)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_run *run = ais_profile_row(profile, AIS_RUNS, id);
    const struct ais_totals *totals = ais_profile_totals(profile);
    uint64_t watched_ns =
        count_difference(run->elapsed_ns, totals->elapsed_ns - totals->watched_ns);

    if (!demand->limited || !watched_ns || demand->cpu_ns < LEAST_CPU_NS ||
        demand->queued_ns < LEAST_QUEUED_NS || demand->queued_ns < demand->cpu_ns / 3 * 2 ||
        count_sum(demand->cpu_ns, demand->queued_ns) < watched_ns / 4)
        return;

    struct reason reason = reason_for(profile, demand, watched_ns);

    if (reason.evidence)
        diagnosis_add_cost(
            diagnosis,
            (struct ais_finding){
                "cpu-starved",
                profile_format(profile, "Threads waited %s for a CPU and had one for %s: %s.",
                               ais_duration(demand->queued_ns).text,
                               ais_duration(demand->cpu_ns).text, reason.evidence),
                reason.remedy, "", 0, demand->queued_ns},
            demand->queued_ns, is_queued, (struct suspect){.run = id});
}

void diagnose_starvation(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    ais_id runs = ais_profile_count(profile, AIS_RUNS);
    struct demand *demands = calloc((size_t)runs + 1, sizeof(*demands));

    if (!demands) {
        profile_out_of_memory(profile);
        return;
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        add_process(&demands[process->run], process);
    }
    add_threads(profile, demands);
    for (ais_id id = 1; id <= runs; id++)
        diagnose_run(diagnosis, id, &demands[id]);
    free(demands);
}

/* The line of the most fault time on a file. */
static ais_id fault_site(const struct ais_profile *profile, const char *path)
{
    const struct ais_wait *top = NULL;

    for (ais_id id = ais_profile_count(profile, AIS_WAITS); id; id--) {
        const struct ais_wait *wait = ais_profile_row(profile, AIS_WAITS, id);

        if (wait->cause == AIS_TIME_FAULT && wait->object == path &&
            (!top || wait->time_ns > top->time_ns))
            top = wait;
    }
    return top ? top->location : 0;
}

static bool is_fault(const struct survey *survey, const struct ais_sample *sample,
                     const void *context)
{
    (void)context;
    return sample->cause == AIS_TIME_FAULT && *sample_object(survey->profile, sample) == '/';
}

void diagnose_cold_mappings(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_mapping *worst = NULL;
    uint64_t fault_ns = 0, storage_bytes = 0, others = 0;

    for (ais_id id = ais_profile_count(profile, AIS_MAPPINGS); id; id--) {
        const struct ais_mapping *mapping = ais_profile_row(profile, AIS_MAPPINGS, id);

        if (!count_or_zero(mapping->fault_ns) || !mapping->file)
            continue;
        others += worst != NULL;
        count_add(&fault_ns, mapping->fault_ns);
        count_add(&storage_bytes, mapping->storage_bytes);
        if (!worst || mapping->fault_ns > worst->fault_ns)
            worst = mapping;
    }
    if (!worst || fault_ns < LEAST_FAULT_NS || fault_ns < diagnosis->survey.busy_ns / 5)
        return;

    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, worst->file);

    diagnosis_add_cost(
        diagnosis,
        (struct ais_finding){
            "cold-mapping",
            profile_format(
                profile, "Threads waited %s for page faults to bring in %s of %s%s, at %s.",
                ais_duration(fault_ns).text, ais_bytes(storage_bytes).text, file->path,
                others ? " and other mapped files" : "", ais_rate(storage_bytes, fault_ns).text),
            "Read it in order or ahead of its use (madvise with MADV_WILLNEED, MAP_POPULATE), from "
            "more threads, or keep it in the page cache.",
            file->path, fault_site(profile, file->path), fault_ns},
        fault_ns, is_fault, (struct suspect){0});
}
