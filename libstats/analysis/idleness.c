/*
 * Which waits held the job up. Most of the time that threads wait is idleness, so waits are put in
 * classes, the likeliest culprits first, and a class is blamed only while those before it leave
 * the elapsed time unexplained. A wait in which the critical path stays for long is never idle.
 */
#include <stdlib.h>

#include <ais-stats/log.h>
#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "analysis/survey.h"
#include "profile/builder.h"

enum wait_class {
    OWN_CHILD,    /* the user's line waits for a child: blamed, but the child's time explains it */
    WORK,         /* the CPU, storage, locks, and whatever a lock's holder waits for */
    OWN_EXTERNAL, /* the launched program's first thread sleeps, or waits for a peer */
    OTHER_EXTERNAL, /* another thread does, and was not abandoned there */
    PASSIVE,        /* a process's first thread waits in any other way, but for a child */
    CHILD,          /* it waits for a child, of which little is known */
    NEVER,
    CLASSES
};

static bool is_external(enum ais_time_cause cause)
{
    return cause == AIS_TIME_SLEEP || cause == AIS_TIME_PEER;
}

static bool is_passive(enum ais_time_cause cause)
{
    return cause == AIS_TIME_THREAD || cause == AIS_TIME_CHILD || cause == AIS_TIME_EVENT ||
           cause == AIS_TIME_UNKNOWN;
}

bool sample_awaits_client(const struct ais_profile *profile, const struct ais_sample *sample)
{
    if (sample_cause(profile, sample) != AIS_TIME_PEER)
        return false;

    ais_id id = profile_find(profile, AIS_PEERS, &(struct ais_peer){sample->object});
    const struct ais_peer *peer = ais_profile_row(profile, AIS_PEERS, id);

    return peer && !peer->outbound;
}

bool sample_is_passive(const struct ais_profile *profile, const struct ais_sample *sample)
{
    return is_passive(sample_cause(profile, sample)) || sample_awaits_client(profile, sample);
}

static enum wait_class class_of(const struct survey *survey, const struct ais_sample *sample)
{
    const struct ais_profile *profile = survey->profile;
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, sample->process);
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, sample->file);
    enum ais_time_cause cause = sample_cause(profile, sample);
    bool is_named_pipe = file && file->kind == AIS_KIND_PIPE && file->path[0] == '/';
    bool reads_command = file && file->kind == AIS_KIND_PIPE && !is_named_pipe &&
                         survey->has_children[sample->process];
    bool is_for_others =
        sample_is_passive(profile, sample) || sample_is_at_turnstile(survey, sample);

    if (survey->holds_lock[sample->stack])
        return WORK;
    if ((cause == AIS_TIME_CHILD || reads_command) && !sample->side_thread &&
        survey->sites[sample->stack].is_own && !survey->has_workers[sample->process])
        return OWN_CHILD;
    if ((is_external(cause) && !is_for_others) || is_named_pipe) {
        /* An event loop's timer, which has an object, may be a heartbeat beside the real work. */
        bool is_timer = cause == AIS_TIME_SLEEP && *sample->object;

        if (!sample->side_thread && !is_timer && process && !process->parent)
            return OWN_EXTERNAL;
        if (!sample->abandoned)
            return OTHER_EXTERNAL;
    } else if (!is_for_others) {
        return WORK;
    }
    return sample->side_thread ? NEVER : cause == AIS_TIME_CHILD ? CHILD : PASSIVE;
}

bool sample_is_idle(const struct survey *survey, const struct ais_sample *sample)
{
    const struct ais_profile *profile = survey->profile;
    bool is_on_path = ais_profile_count(profile, AIS_LOG) &&
                      sample->critical_ns > ais_profile_totals(profile)->watched_ns / 20;

    return !is_on_path && class_of(survey, sample) > survey->last_blamed;
}

static uint64_t *part_for(struct thread_time *time, enum ais_time_cause cause)
{
    if (is_external(cause))
        return cause == AIS_TIME_SLEEP ? &time->asleep_ns : &time->peers_ns;
    return is_passive(cause) ? &time->passive_ns : &time->working_ns;
}

/* Without a record of its waits, all that is known is how long a thread worked. */
static struct thread_time time_from_counts(const struct ais_thread *thread)
{
    uint64_t files_ns =
        count_sum(count_sum(thread->read.time_ns, thread->write.time_ns), thread->metadata.time_ns);
    uint64_t working_ns = count_or_zero(count_sum(thread->cpu_ns, files_ns));
    uint64_t rest_ns = count_difference(count_or_zero(thread->thread_ns), working_ns);

    return (struct thread_time){working_ns, .passive_ns = rest_ns};
}

static void measure_threads(struct survey *survey)
{
    const struct ais_profile *profile = survey->profile;

    for (ais_id id = ais_profile_count(profile, AIS_THREAD_CAUSES); id; id--) {
        const struct ais_thread_cause *part = ais_profile_row(profile, AIS_THREAD_CAUSES, id);

        count_add(part_for(&survey->threads[part->thread], part->cause), part->time_ns);
    }
    for (ais_id id = ais_profile_count(profile, AIS_THREADS); id; id--) {
        const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);
        struct thread_time *time = &survey->threads[id];

        if (!time->working_ns && !time->asleep_ns && !time->peers_ns && !time->passive_ns)
            *time = time_from_counts(thread);
        survey->first_threads[thread->process] = id;
    }
}

static uint64_t longest_work(const struct survey *survey)
{
    uint64_t longest_ns = 0;

    for (ais_id id = ais_profile_count(survey->profile, AIS_THREADS); id; id--) {
        if (survey->threads[id].working_ns > longest_ns)
            longest_ns = survey->threads[id].working_ns;
    }
    return longest_ns;
}

/* Only samples tell a client from another peer, and only a first thread's can be told apart. */
static void set_clients_aside(struct survey *survey)
{
    for (ais_id id = ais_profile_count(survey->profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(survey->profile, AIS_SAMPLES, id);
        struct thread_time *time = &survey->threads[survey->first_threads[sample->process]];

        if (sample->side_thread || !(sample_awaits_client(survey->profile, sample) ||
                                     sample_is_at_turnstile(survey, sample)))
            continue;

        uint64_t *part_ns = part_for(time, sample_cause(survey->profile, sample));
        uint64_t left_ns = count_difference(*part_ns, sample_weight(sample, SAMPLES_OF_TIME));

        count_add(&time->passive_ns, *part_ns - left_ns);
        *part_ns = left_ns;
    }
}

static enum wait_class last_to_blame(const struct survey *survey, uint64_t longest_work_ns)
{
    const struct ais_profile *profile = survey->profile;
    uint64_t elapsed_ns = ais_profile_totals(profile)->watched_ns, sums[CLASSES] = {0};
    enum wait_class last = OTHER_EXTERNAL;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        count_add(&sums[class_of(survey, sample)], sample_weight(sample, SAMPLES_OF_TIME));
    }
    /* Work that is summed over threads could add up to the elapsed time while all mostly sleep. */
    if (count_sum(longest_work_ns, sums[OWN_EXTERNAL]) >= elapsed_ns / 4 * 3)
        return OWN_EXTERNAL;

    uint64_t blamed_ns = count_sum(sums[WORK] > longest_work_ns ? sums[WORK] : longest_work_ns,
                                   count_sum(sums[OWN_EXTERNAL], sums[OTHER_EXTERNAL]));

    while (last < CHILD && blamed_ns < elapsed_ns / 2)
        count_add(&blamed_ns, sums[++last]);
    return last;
}

static void mark_holders_and_parents(struct survey *survey)
{
    const struct ais_profile *profile = survey->profile;

    for (ais_id id = ais_profile_count(profile, AIS_HOLDS); id; id--) {
        const struct ais_hold *hold = ais_profile_row(profile, AIS_HOLDS, id);

        survey->holds_lock[hold->stack] |=
            hold->stack && is_external(hold->cause) &&
            hold->time_ns >= ais_profile_totals(profile)->watched_ns / 20;
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        survey->has_children[process->parent] = true;
        survey->has_workers[process->parent] |= process_is_worker(profile, process);
    }
}

bool survey_idleness(struct survey *survey)
{
    const struct ais_profile *profile = survey->profile;

    survey->threads =
        calloc((size_t)ais_profile_count(profile, AIS_THREADS) + 1, sizeof(*survey->threads));
    survey->first_threads =
        calloc((size_t)ais_profile_count(profile, AIS_PROCESSES) + 1, sizeof(ais_id));
    survey->has_children =
        calloc((size_t)ais_profile_count(profile, AIS_PROCESSES) + 1, sizeof(bool));
    survey->has_workers =
        calloc((size_t)ais_profile_count(profile, AIS_PROCESSES) + 1, sizeof(bool));
    survey->holds_lock = calloc((size_t)ais_profile_count(profile, AIS_FRAMES) + 1, sizeof(bool));
    if (!survey->threads || !survey->first_threads || !survey->has_children ||
        !survey->has_workers || !survey->holds_lock)
        return false;
    mark_holders_and_parents(survey);
    measure_threads(survey);
    set_clients_aside(survey);
    survey->last_blamed = last_to_blame(survey, longest_work(survey));
    return true;
}
