/*
 * A server's idle processes may queue at a file lock for the right to wait for the next client.
 * Its holder is another process, of which a waiter knows nothing, so this goes by what all of the
 * lock's users did with the rest of their time.
 */
#include <stdlib.h>

#include <ais-stats/waits.h>

#include "analysis/survey.h"

/* Of one process, or of all that share a lock. */
struct usage {
    ais_id lock;         /* the file with the process's heaviest sample of a wait for one */
    ais_id workers_lock; /* the same, of one of its workers */
    uint64_t heaviest_ns;
    uint64_t queued_ns;    /* for a lock, of the process that waited longest */
    uint64_t listening_ns; /* for clients and events */
    uint64_t busy_ns;
};

static void add_sample(const struct ais_profile *profile, const struct ais_sample *sample,
                       struct usage *process)
{
    enum ais_time_cause cause = sample_cause(profile, sample);
    uint64_t time_ns = sample_weight(sample, SAMPLES_OF_TIME);

    if (cause == AIS_TIME_LOCK && sample->file) {
        count_add(&process->queued_ns, time_ns);
        if (time_ns > process->heaviest_ns) {
            process->heaviest_ns = time_ns;
            process->lock = sample->file;
        }
    } else if (cause == AIS_TIME_EVENT ||
               (cause == AIS_TIME_PEER && sample_is_passive(profile, sample))) {
        count_add(&process->listening_ns, time_ns);
    } else if (cause != AIS_TIME_THREAD && cause != AIS_TIME_RUN_QUEUE) {
        count_add(&process->busy_ns, time_ns);
    }
}

/* The worker that came first may keep the lock, or win it back each time, and so never queue. */
static void share_locks_among_workers(const struct ais_profile *profile, struct usage *processes)
{
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (processes[id].lock && process_is_worker(profile, process))
            processes[process->parent].workers_lock = processes[id].lock;
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (!processes[id].lock && process_is_worker(profile, process))
            processes[id].lock = processes[process->parent].workers_lock;
    }
}

static void find_turnstiles(struct survey *survey, struct usage *processes, struct usage *locks)
{
    const struct ais_profile *profile = survey->profile;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (!survey->sites[sample->stack].importing)
            add_sample(profile, sample, &processes[sample->process]);
    }
    share_locks_among_workers(profile, processes);
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct usage *process = &processes[id];
        struct usage *lock = &locks[process->lock];

        if (process->queued_ns > lock->queued_ns)
            lock->queued_ns = process->queued_ns;
        count_add(&lock->listening_ns, process->listening_ns);
        count_add(&lock->busy_ns, process->busy_ns);
    }
    /* The lock was held for at least as long as anyone queued. */
    for (ais_id id = ais_profile_count(profile, AIS_FILES); id; id--)
        survey->is_turnstile[id] = locks[id].busy_ns < locks[id].queued_ns / 2 &&
                                   locks[id].listening_ns >= locks[id].queued_ns / 2;
}

bool survey_turnstiles(struct survey *survey)
{
    size_t files = (size_t)ais_profile_count(survey->profile, AIS_FILES) + 1;
    struct usage *locks = calloc(files, sizeof(*locks));
    struct usage *processes =
        calloc((size_t)ais_profile_count(survey->profile, AIS_PROCESSES) + 1, sizeof(*processes));

    survey->is_turnstile = calloc(files, sizeof(bool));

    bool has_room = locks && processes && survey->is_turnstile;

    if (has_room)
        find_turnstiles(survey, processes, locks);
    free(locks);
    free(processes);
    return has_room;
}

bool sample_is_at_turnstile(const struct survey *survey, const struct ais_sample *sample)
{
    return sample->cause == AIS_TIME_LOCK && survey->is_turnstile[sample->file];
}
