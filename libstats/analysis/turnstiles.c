/*
 * A server's idle processes may queue at a file lock for the right to wait for the next client.
 * Its holder is another process, of which a waiter knows nothing, so this goes by what all of the
 * lock's users did with the rest of their time.
 */
#include <stdlib.h>

#include <ais-stats/waits.h>

#include "analysis/survey.h"

/* A process's heaviest sample of one kind of wait. */
struct heaviest {
    ais_id file;
    ais_id function;
    uint64_t time_ns;
};

/* Of one process, or of all that share a lock. */
struct usage {
    struct heaviest lock;
    struct heaviest workers_lock; /* that of one of its workers */
    struct heaviest listener;
    uint64_t queued_ns;    /* for a lock, of the process that waited longest */
    uint64_t listening_ns; /* for clients and events */
    uint64_t busy_ns;
};

static void keep_heavier(const struct survey *survey, const struct ais_sample *sample,
                         struct heaviest *heaviest)
{
    const struct ais_location *line =
        ais_profile_row(survey->profile, AIS_LOCATIONS, survey->sites[sample->stack].location);
    uint64_t time_ns = sample_weight(sample, SAMPLES_OF_TIME);

    if (time_ns > heaviest->time_ns)
        *heaviest = (struct heaviest){sample->file, line ? line->function : 0, time_ns};
}

static void add_sample(const struct survey *survey, const struct ais_sample *sample,
                       struct usage *process)
{
    const struct ais_profile *profile = survey->profile;
    enum ais_time_cause cause = sample_cause(profile, sample);
    uint64_t time_ns = sample_weight(sample, SAMPLES_OF_TIME);

    if (cause == AIS_TIME_LOCK && sample->file) {
        count_add(&process->queued_ns, time_ns);
        keep_heavier(survey, sample, &process->lock);
    } else if (cause == AIS_TIME_EVENT ||
               (cause == AIS_TIME_PEER && sample_is_passive(profile, sample))) {
        count_add(&process->listening_ns, time_ns);
        keep_heavier(survey, sample, &process->listener);
    } else if (cause != AIS_TIME_THREAD && cause != AIS_TIME_RUN_QUEUE) {
        count_add(&process->busy_ns, time_ns);
    }
}

/*
 * The worker that came first may keep the lock, or win it back each time, and so never queue. It is
 * told from a sibling with another job by listening in the function in which the others queue.
 */
static void share_locks_among_workers(const struct ais_profile *profile, struct usage *processes)
{
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (processes[id].lock.file && process_is_worker(profile, process))
            processes[process->parent].workers_lock = processes[id].lock;
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (processes[id].lock.file || !process_is_worker(profile, process))
            continue;

        struct heaviest lock = processes[process->parent].workers_lock;

        if (lock.function && lock.function == processes[id].listener.function)
            processes[id].lock = lock;
    }
}

static void find_turnstiles(struct survey *survey, struct usage *processes, struct usage *locks)
{
    const struct ais_profile *profile = survey->profile;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (!survey->sites[sample->stack].importing)
            add_sample(survey, sample, &processes[sample->process]);
    }
    share_locks_among_workers(profile, processes);
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct usage *process = &processes[id];
        struct usage *lock = &locks[process->lock.file];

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
