/* One of several ranks, worker processes or threads that takes much longer than its peers. */
#include <stdlib.h>

#include <ais-stats/waits.h>

#include "analysis/rules.h"
#include "base/array.h"

enum {
    LEAST_DELAY_NS = 50 * 1000 * 1000,
    /* On a busy machine, a peer with no more work than the others can fall this far behind. */
    SCHEDULING_DELAY_NS = 400 * 1000 * 1000,
};

struct peer {
    /* Peers have the same team and role. */
    ais_id team;
    const char *role;
    int32_t number;
    ais_id run;
    ais_id process;
    uint64_t start_ns;
    uint64_t lifetime_ns;
    uint64_t busy_ns;
    uint64_t cpu_ns;
    uint64_t mpi_ns;  /* of the thread that waited longest in MPI */
    uint64_t own_ns;  /* the rest of that thread's time, but for the run queue */
    uint64_t time_ns; /* whichever of those is being compared */
    uint64_t bytes;   /* to and from storage */
};

struct sort;

struct measure {
    bool (*judge)(struct diagnosis *diagnosis, const struct sort *sort,
                  const struct measure *measure, const struct peer *team, size_t count);
    const char *verb;
    size_t offset; /* of a time in struct peer */
    size_t fewest; /* peers that it takes to judge by it */
};

struct sort {
    const char *name;
    unsigned table;
    bool (*peer_of)(const struct ais_profile *profile, ais_id id, struct peer *peer);
    const struct measure *measures; /* tried in turn, up to one without a judge */
};

/* Ranks are numbered as the runs of a merge, and then those within a launch. */
static const struct ais_run *run_or_rank(const struct ais_profile *profile, ais_id number)
{
    ais_id runs = ais_profile_count(profile, AIS_RUNS);

    return number <= runs ? ais_profile_row(profile, AIS_RUNS, number)
                          : ais_profile_row(profile, AIS_RANKS, number - runs);
}

static ais_id run_or_rank_of(const struct ais_profile *profile, const struct ais_process *process)
{
    return process->rank_row ? ais_profile_count(profile, AIS_RUNS) + process->rank_row
                             : process->run;
}

static bool rank_peer(const struct ais_profile *profile, ais_id id, struct peer *peer)
{
    const struct ais_run *run = run_or_rank(profile, id);
    const struct ais_process *first = ais_profile_row(profile, AIS_PROCESSES, run->process);

    *peer = (struct peer){.team = first ? first->parent : 0,
                          .number = run->rank,
                          .run = id,
                          .start_ns = run->start_ns,
                          .lifetime_ns = run->elapsed_ns,
                          .busy_ns = run->storage_wait_ns,
                          .cpu_ns = run->cpu_ns,
                          .bytes = count_sum(run->read.bytes, run->write.bytes)};
    return run->rank >= 0;
}

static bool process_peer(const struct ais_profile *profile, ais_id id, struct peer *peer)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    const struct ais_run *run = run_or_rank(profile, run_or_rank_of(profile, process));

    *peer = (struct peer){
        .team = process->parent,
        /* The steps of a build run one program, but are not meant to be equal. */
        .role = process_is_worker(profile, process) ? process->executable : process->command,
        .number = process->pid,
        .process = id,
        .start_ns = process->start_ns,
        .lifetime_ns = count_difference(process->end_ns, process->start_ns),
        .busy_ns = process_busy_ns(process),
        .cpu_ns = process_cpu_ns(process),
        .bytes = count_sum(process->read.bytes, process->write.bytes),
    };
    /* One that only waits for a command, as a subshell does, could be doing anything. */
    return process->parent && process->pid > 0 && !(run && run->process == id) &&
           count_or_zero(process->cause_ns[AIS_TIME_CHILD]) <= peer->lifetime_ns / 2;
}

static bool thread_peer(const struct ais_profile *profile, ais_id id, struct peer *peer)
{
    const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, thread->process);
    uint64_t storage_ns = count_sum(thread->read.time_ns, thread->write.time_ns);
    uint64_t bytes = count_sum(thread->read.bytes, thread->write.bytes);
    /* Spinning in a wait is no work. */
    uint64_t cpu_ns = count_difference(thread->cpu_ns, count_or_zero(thread->call_cpu_ns));

    *peer = (struct peer){.team = thread->process,
                          .role = thread->name,
                          .number = thread->tid,
                          .process = thread->process,
                          /* A timer or a watchdog outlives the workers, but moves no data. */
                          .lifetime_ns = bytes ? thread->thread_ns : 0,
                          .cpu_ns = cpu_ns,
                          .bytes = bytes,
                          .busy_ns = count_or_zero(cpu_ns) > storage_ns ? cpu_ns : storage_ns};
    return process && thread->threads == 1 && thread->tid != process->pid;
}

static int by_team(const struct peer *a, const struct peer *b)
{
    if (a->team != b->team)
        return a->team < b->team ? -1 : 1;
    return (uintptr_t)a->role < (uintptr_t)b->role ? -1 : a->role != b->role;
}

static int by_team_then_slowest(const void *left, const void *right)
{
    const struct peer *a = left, *b = right;

    return by_team(a, b) ? by_team(a, b) : compare_numbers(b->time_ns, a->time_ns);
}

static bool is_of_peer(const struct survey *survey, const struct ais_sample *sample,
                       const void *context)
{
    const struct suspect *peer = context;
    const struct ais_process *process =
        ais_profile_row(survey->profile, AIS_PROCESSES, sample->process);

    return peer->run ? process && run_or_rank_of(survey->profile, process) == peer->run
                     : sample->process == peer->process;
}

static uint64_t least_delay_ns(const struct peer *slowest, const struct peer *median)
{
    bool has_more_work = count_or_zero(slowest->cpu_ns) >
                             count_sum(count_or_zero(median->cpu_ns), LEAST_DELAY_NS / 2) ||
                         slowest->bytes / 3 * 2 > median->bytes;

    return has_more_work ? LEAST_DELAY_NS : SCHEDULING_DELAY_NS;
}

/* One that did its I/O and ended was quick rather than idle. */
static bool is_next_to_idle(const struct peer *peer, const struct peer *slowest)
{
    return peer->time_ns < slowest->time_ns / 50 &&
           !(peer->bytes && peer->lifetime_ns < slowest->lifetime_ns / 2);
}

/* Such as a stage of a pipeline, which computes while others read and write for it. */
static bool has_another_job(const struct peer *slowest, const struct peer *median)
{
    uint64_t apart_ns = count_difference(slowest->start_ns, median->start_ns) +
                        count_difference(median->start_ns, slowest->start_ns);

    return is_next_to_idle(median, slowest) || apart_ns > slowest->lifetime_ns / 4 ||
           (!slowest->run && !slowest->bytes && median->bytes);
}

static bool judge_team(struct diagnosis *diagnosis, const struct sort *sort,
                       const struct measure *measure, const struct peer *team, size_t count)
{
    const struct peer *slowest = &team[0], *median = &team[count / 2];
    uint64_t delay_ns = slowest->time_ns - median->time_ns;

    if (count < measure->fewest || slowest->time_ns / 2 < median->time_ns ||
        slowest->time_ns / 4 * 3 < team[1].time_ns || has_another_job(slowest, median) ||
        delay_ns < least_delay_ns(slowest, median) ||
        delay_ns < ais_profile_totals(diagnosis->profile)->elapsed_ns / 10)
        return false;

    diagnosis_add_sited(
        diagnosis,
        (struct ais_finding){
            "straggler",
            profile_format(diagnosis->profile, "%s %d %s %s, where the median of all %zu is %s.",
                           sort->name, slowest->number, measure->verb,
                           ais_duration(slowest->time_ns).text, count,
                           ais_duration(median->time_ns).text),
            "Split the work evenly, or hand it out in small pieces to whichever is free.", NULL, 0,
            delay_ns},
        is_of_peer, (struct suspect){.process = slowest->process, .run = slowest->run});
    return true;
}

static bool is_outside_mpi(const struct survey *survey, const struct ais_sample *sample,
                           const void *context)
{
    return is_of_peer(survey, sample, context) && sample->cause != AIS_TIME_MPI &&
           sample->cause != AIS_TIME_RUN_QUEUE && survey->sites[sample->stack].rank &&
           !(sample->side_thread && sample->cause);
}

/* Where the rank spent most of its own time, computing or not. */
static ais_id site_outside_mpi(struct diagnosis *diagnosis, ais_id run)
{
    struct activity *activities = survey_activities_and_waits(&diagnosis->survey, is_outside_mpi,
                                                              &(struct suspect){.run = run});
    ais_id site = activities ? activities->site : 0;

    if (!activities)
        profile_out_of_memory(diagnosis->profile);
    free(activities);
    return site;
}

/* Ranks that wait for each other end together. The one that is waited for has the most to do. */
static bool judge_mpi_team(struct diagnosis *diagnosis, const struct sort *sort,
                           const struct measure *measure, const struct peer *team, size_t count)
{
    const struct peer *slowest = &team[0], *median = &team[count / 2];
    uint64_t excess_ns = slowest->own_ns - median->own_ns;
    uint64_t delay_ns = count_difference(median->mpi_ns, slowest->mpi_ns);

    if (count < measure->fewest || excess_ns < LEAST_DELAY_NS || excess_ns < median->own_ns / 4 ||
        delay_ns < LEAST_DELAY_NS ||
        delay_ns < ais_profile_totals(diagnosis->profile)->elapsed_ns / 10)
        return false;

    diagnosis_add(
        diagnosis,
        (struct ais_finding){
            "straggler",
            profile_format(diagnosis->profile,
                           "%s %d kept the others waiting. It spent %s outside MPI's waits and %s "
                           "in them, where the median rank of %zu spent %s and %s.",
                           sort->name, slowest->number, ais_duration(slowest->own_ns).text,
                           ais_duration(slowest->mpi_ns).text, count,
                           ais_duration(median->own_ns).text, ais_duration(median->mpi_ns).text),
            "Split the work evenly among the ranks, or speed up what this one alone does.", "",
            site_outside_mpi(diagnosis, slowest->run), delay_ns});
    return true;
}

static uint64_t time_of_cause(const struct ais_profile *profile, ais_id thread, unsigned cause)
{
    uint64_t time_ns = 0;

    for (unsigned estimated = 0; estimated < 2; estimated++) {
        ais_id id = profile_find(profile, AIS_THREAD_CAUSES,
                                 &(struct ais_thread_cause){thread, cause, estimated});
        const struct ais_thread_cause *row = ais_profile_row(profile, AIS_THREAD_CAUSES, id);

        count_add(&time_ns, row ? row->time_ns : 0);
    }
    return time_ns;
}

static int by_run(const void *left, const void *right)
{
    return compare_numbers(((const struct peer *)left)->run, ((const struct peer *)right)->run);
}

/* `ranks` are in the order of their numbers as runs. Of equal threads, the first counts. */
static void measure_mpi(const struct ais_profile *profile, struct peer *ranks, size_t count)
{
    for (ais_id id = ais_profile_count(profile, AIS_THREADS); id; id--) {
        const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);
        struct peer key = {.run = run_or_rank_of(
                               profile, ais_profile_row(profile, AIS_PROCESSES, thread->process))};
        struct peer *rank = bsearch(&key, ranks, count, sizeof(key), by_run);
        uint64_t mpi_ns = rank ? time_of_cause(profile, id, AIS_TIME_MPI) : 0;

        if (mpi_ns)
            rank->cpu_ns = count_difference(rank->cpu_ns, thread->call_cpu_ns);
        if (!rank || mpi_ns < rank->mpi_ns)
            continue;
        rank->mpi_ns = mpi_ns;
        rank->own_ns =
            count_difference(count_or_zero(thread->thread_ns),
                             count_sum(mpi_ns, time_of_cause(profile, id, AIS_TIME_RUN_QUEUE)));
    }
}

static bool judge_teams(struct diagnosis *diagnosis, const struct sort *sort,
                        const struct measure *measure, struct peer *peers, size_t count)
{
    bool found = false;

    for (size_t i = 0; i < count; i++)
        peers[i].time_ns = count_or_zero(*(uint64_t *)((char *)&peers[i] + measure->offset));
    qsort(peers, count, sizeof(*peers), by_team_then_slowest);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && by_team(&peers[start], &peers[end]) == 0)
            end++;
        found |= measure->judge(diagnosis, sort, measure, &peers[start], end - start);
    }
    return found;
}

static int by_number(const void *left, const void *right)
{
    const struct peer *a = left, *b = right;

    return compare_numbers((uint32_t)a->number, (uint32_t)b->number);
}

/* One job may have a launcher on each node. Where a number comes twice, there were several jobs. */
static void join_nodes(struct peer *ranks, size_t count)
{
    qsort(ranks, count, sizeof(*ranks), by_number);
    for (size_t i = 1; i < count; i++)
        if (ranks[i].number == ranks[i - 1].number)
            return;
    for (size_t i = 0; i < count; i++)
        ranks[i].team = 0;
}

static void diagnose_sort(struct diagnosis *diagnosis, const struct sort *sort)
{
    ais_id rows = ais_profile_count(diagnosis->profile, sort->table) +
                  (sort->table == AIS_RUNS ? ais_profile_count(diagnosis->profile, AIS_RANKS) : 0);
    struct peer *peers = calloc((size_t)rows + 1, sizeof(*peers));
    size_t count = 0;

    if (!peers) {
        profile_out_of_memory(diagnosis->profile);
        return;
    }
    for (ais_id id = 1; id <= rows; id++)
        count += sort->peer_of(diagnosis->profile, id, &peers[count]);
    if (sort->table == AIS_RUNS) {
        measure_mpi(diagnosis->profile, peers, count);
        join_nodes(peers, count);
    }
    for (const struct measure *measure = sort->measures; measure->judge; measure++)
        if (judge_teams(diagnosis, sort, measure, peers, count))
            break;
    free(peers);
}

void diagnose_stragglers(struct diagnosis *diagnosis)
{
    static const struct measure of_ranks[] = {
        {judge_team, "waited for storage for", offsetof(struct peer, busy_ns), 2},
        {judge_mpi_team, NULL, offsetof(struct peer, own_ns), 2},
        {judge_team, "ran for", offsetof(struct peer, lifetime_ns), 2},
        /* Of two ranks, the one with more CPU time may have spun while it waited for the other. */
        {judge_team, "computed for", offsetof(struct peer, cpu_ns), 3},
        {0},
    };
    static const struct measure of_workers[] = {
        {judge_team, "was busy for", offsetof(struct peer, busy_ns), 3},
        {judge_team, "ran for", offsetof(struct peer, lifetime_ns), 3},
        {0},
    };
    static const struct sort sorts[] = {
        {"Rank", AIS_RUNS, rank_peer, of_ranks},
        {"Worker", AIS_PROCESSES, process_peer, of_workers},
        {"Thread", AIS_THREADS, thread_peer, of_workers},
    };

    for (size_t i = 0; i < sizeof(sorts) / sizeof(sorts[0]); i++)
        diagnose_sort(diagnosis, &sorts[i]);
}
