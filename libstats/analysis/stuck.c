/* A call that does not return. */
#include <string.h>

#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "analysis/rules.h"
#include "rprof/names.h"

enum {
    SECOND_NS = 1000 * 1000 * 1000,
    SLOW_STORAGE_SECONDS = 5,
    LONGEST_CHAIN = 8, /* of threads that wait for one another */
    LEAST_QUIET_NS = SECOND_NS / 4 * 3,
    QUIET_PARTS_OF_RUN = 128, /* a long run's timeline has only a few points in such a part */
};

/* Whether a process has surely been at work in the span, given its counts at some instant. */
static bool worked_since(const struct ais_process *process, const struct ais_point *point,
                         uint64_t since_ns, uint64_t span_ns)
{
    uint64_t cpu_ns = count_difference(process_cpu_ns(process),
                                       count_sum(point->usage.user_ns, point->usage.system_ns));
    uint64_t bytes = count_difference(count_sum(process->read.bytes, process->write.bytes),
                                      count_sum(point->read_bytes, point->write_bytes));
    uint64_t before_ns = count_difference(since_ns, point->time_ns);
    uint64_t could_be_earlier_ns = before_ns * (process->threads ? process->threads : 1);

    return count_or_zero(cpu_ns) > could_be_earlier_ns + span_ns / 20 ||
           (!before_ns && count_or_zero(bytes));
}

/* Whether any process began, exited, used a twentieth of a CPU or moved data in the last span. */
static bool made_progress(const struct ais_profile *profile, uint64_t span_ns)
{
    const struct ais_totals *totals = ais_profile_totals(profile);
    uint64_t since_ns = count_difference(totals->start_ns + totals->elapsed_ns, span_ns);

    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        const struct ais_point birth = {.time_ns = process->start_ns};

        if (process->start_ns > since_ns ||
            (process->state == AIS_EXITED && process->end_ns > since_ns) ||
            worked_since(process, &birth, since_ns, span_ns))
            return true;
    }
    for (ais_id id = ais_profile_count(profile, AIS_POINTS); id; id--) {
        const struct ais_point *point = ais_profile_row(profile, AIS_POINTS, id);
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, point->process);

        if (process && worked_since(process, point, since_ns, span_ns))
            return true;
    }
    return false;
}

/* A window's counts are its own, and cannot be held against the timeline's, which are the run's. */
static bool is_idle_window(const struct ais_totals *totals)
{
    return totals->elapsed_ns >= LEAST_QUIET_NS &&
           count_or_zero(totals->cpu_ns) <= totals->elapsed_ns / 20 &&
           !count_sum(totals->read.bytes, totals->write.bytes);
}

static const struct ais_blocked *wait_of(const struct ais_profile *profile, ais_id process,
                                         int32_t tid)
{
    for (ais_id id = ais_profile_count(profile, AIS_BLOCKED); id; id--) {
        const struct ais_blocked *wait = ais_profile_row(profile, AIS_BLOCKED, id);

        if (wait->process == process && wait->tid == tid)
            return wait;
    }
    return NULL;
}

static int32_t first_tid(const struct survey *survey, ais_id id)
{
    const struct ais_process *process = ais_profile_row(survey->profile, AIS_PROCESSES, id);
    const struct ais_thread *first =
        ais_profile_row(survey->profile, AIS_THREADS, survey->first_threads[id]);

    return first ? first->tid : process ? process->pid : 0;
}

static bool awaits_clients(const struct ais_blocked *wait)
{
    return wait && wait->cause == AIS_TIME_PEER &&
           (strstr(wait->object, ":*") || starts_with(wait->object, "clients of "));
}

static bool awaits_answer(const struct ais_profile *profile, const struct ais_blocked *wait)
{
    ais_id id = wait ? profile_find(profile, AIS_PEERS, &(struct ais_peer){wait->object}) : 0;
    const struct ais_peer *peer = ais_profile_row(profile, AIS_PEERS, id);

    return peer && peer->outbound;
}

/* Whether a thread waits for clients, or a process's first one is in an event loop. */
static bool is_listening(const struct survey *survey)
{
    for (ais_id id = ais_profile_count(survey->profile, AIS_BLOCKED); id; id--) {
        const struct ais_blocked *wait = ais_profile_row(survey->profile, AIS_BLOCKED, id);

        if (awaits_clients(wait) ||
            (wait->cause == AIS_TIME_EVENT && wait->tid == first_tid(survey, wait->process)))
            return true;
    }
    return false;
}

/* Whether the thread is its process's first, or that one joins it or wants a lock that it holds. */
static bool holds_up_process(const struct survey *survey, const struct ais_call *call)
{
    int32_t tid = first_tid(survey, call->process);

    for (unsigned steps = 0; tid != call->tid && steps < LONGEST_CHAIN; steps++) {
        const struct ais_blocked *wait = wait_of(survey->profile, call->process, tid);

        if (!wait)
            return false;
        tid = wait->holder_tid;
    }
    return tid == call->tid;
}

/* To read a pipe or a socket is also how a server, a worker and a helper thread wait for work. */
static bool awaits_work(const struct survey *survey, const struct ais_call *call, bool listening)
{
    const struct ais_profile *profile = survey->profile;
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, call->process);
    const struct ais_blocked *wait = wait_of(profile, call->process, call->tid);
    const struct ais_blocked *first =
        wait_of(profile, call->process, first_tid(survey, call->process));

    if (call->op == AIS_OP_WRITE || !process)
        return false;
    if (awaits_answer(profile, wait))
        return !holds_up_process(survey, call) &&
               (listening || !first || first->cause != AIS_TIME_THREAD);
    return listening || process_is_worker(profile, process) || !holds_up_process(survey, call);
}

static void report(struct diagnosis *diagnosis, const struct ais_call *call, bool storage)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, call->process);
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, call->file);
    const struct ais_blocked *wait = wait_of(profile, call->process, call->tid);
    const char *subject = file ? file->path : "its queue";

    if (awaits_answer(profile, wait))
        subject = profile_format(profile, "%s %s", subject, wait->object);
    diagnosis_add(
        diagnosis,
        (struct ais_finding){
            "stuck-call",
            profile_format(profile, "Thread %d of process %d %s been waiting in %s on %s for %s%s.",
                           call->tid, process ? process->pid : 0,
                           process && process->state == AIS_RUNNING ? "has" : "had",
                           ais_op_name(call->op), subject, ais_duration(call->elapsed_ns).text,
                           storage ? "" : ", and the rest of the job is idle"),
            storage ? "Check the mount, its device or server, and dmesg."
                    : "Check that whatever should answer at the other end is alive.",
            file ? file->path : "", diagnosis->survey.sites[call->stack].location,
            diagnosis_stake_of_wait(diagnosis, call->elapsed_ns)});
}

/*
 * A wait on a pipe or a socket counts only when nothing else moves, and no deadlock explains that.
 * One for a terminal never does.
 */
void diagnose_stuck_calls(struct diagnosis *diagnosis)
{
    const struct ais_profile *profile = diagnosis->profile;
    ais_id calls = ais_profile_count(profile, AIS_CALLS);
    const struct ais_totals *totals = ais_profile_totals(profile);
    const struct ais_run *run = ais_profile_row(profile, AIS_RUNS, 1);
    uint64_t part_ns = count_or_zero(totals->elapsed_ns) / QUIET_PARTS_OF_RUN;
    uint64_t quiet_ns = part_ns > LEAST_QUIET_NS ? part_ns : LEAST_QUIET_NS;
    bool stalled =
        calls && !diagnosis->deadlocked &&
        (run && run->window ? is_idle_window(totals) : !made_progress(profile, quiet_ns));
    bool listening = stalled && is_listening(&diagnosis->survey);

    for (ais_id id = 1; id <= calls; id++) {
        const struct ais_call *call = ais_profile_row(profile, AIS_CALLS, id);
        const struct ais_file *file = ais_profile_row(profile, AIS_FILES, call->file);
        unsigned kind = file ? file->kind : AIS_KIND_OTHER;
        bool storage = kind <= AIS_KIND_DIRECTORY;
        uint64_t seconds = count_or_zero(call->elapsed_ns) / SECOND_NS;

        if (kind == AIS_KIND_TERMINAL || (file && kind == AIS_KIND_OTHER))
            continue;
        if (stalled && !storage && file && awaits_work(&diagnosis->survey, call, listening))
            continue;
        if (stalled ? seconds >= 1 : storage && seconds >= SLOW_STORAGE_SECONDS)
            report(diagnosis, call, storage);
    }
}
