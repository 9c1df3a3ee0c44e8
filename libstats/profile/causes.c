/*
 * Dividing each thread's lifetime among causes. Calls and waits were timed, stalls were estimated,
 * and what they leave is the CPU's as far as the thread's CPU clock bears that out.
 */
#include "profile/causes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/waits.h>

#include "base/counts.h"
#include "profile/store.h"
#include "rprof/interval.h"

enum {
    DEVIATIONS = 3,
};

/* A thread's rows, added up. Each array is for the timed ones, then the estimated. */
struct account {
    uint64_t claimed_ns[2];
    uint64_t granted_ns[2];
    uint64_t used_ns;
};

bool cause_is_derived(const void *row)
{
    uint32_t cause = ((const struct ais_thread_cause *)row)->cause;

    return cause == AIS_TIME_CPU || cause == AIS_TIME_UNKNOWN;
}

/* The CPU time inside calls is known from samples, and so only within their error. */
static uint64_t most_computing_ns(const struct ais_thread *thread)
{
    uint64_t inside_ns = count_min(thread->call_cpu_ns, count_or_zero(thread->cpu_ns));
    double error_ns = DEVIATIONS * sqrt((double)inside_ns * RPROF_DEFAULT_INTERVAL_NS);

    return count_or_zero(thread->cpu_ns) - inside_ns + count_min(inside_ns, (uint64_t)error_ns);
}

/* Calls in signal handlers overlap others, and a window gets a stall that began before it. */
static void fit_into_lifetimes(struct ais_profile *profile, struct account *accounts)
{
    ais_id rows = ais_profile_count(profile, AIS_THREAD_CAUSES);

    for (ais_id id = 1; id <= rows; id++) {
        const struct ais_thread_cause *row = ais_profile_row(profile, AIS_THREAD_CAUSES, id);

        count_add(&accounts[row->thread].claimed_ns[row->estimated], row->recorded_ns);
    }
    for (ais_id id = ais_profile_count(profile, AIS_THREADS); id; id--) {
        const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);
        struct account *account = &accounts[id];
        uint64_t lifetime_ns = count_or_zero(thread->thread_ns);

        account->granted_ns[false] = count_min(account->claimed_ns[false], lifetime_ns);
        account->granted_ns[true] =
            count_min(account->claimed_ns[true], lifetime_ns - account->granted_ns[false]);
    }
    for (ais_id id = 1; id <= rows; id++) {
        struct ais_thread_cause *row = profile_edit(profile, AIS_THREAD_CAUSES, id);
        struct account *account = &accounts[row->thread];

        row->time_ns = count_scaled(row->recorded_ns, account->granted_ns[row->estimated],
                                    account->claimed_ns[row->estimated]);
        count_add(&account->used_ns, row->time_ns);
    }
}

static void add_cause(struct ais_profile *profile, ais_id thread, enum ais_time_cause cause,
                      uint64_t time_ns)
{
    if (time_ns)
        profile_add(profile, AIS_THREAD_CAUSES,
                    &(struct ais_thread_cause){thread, cause, .time_ns = time_ns});
}

static void divide_rest(struct ais_profile *profile, ais_id id, uint64_t used_ns)
{
    const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);
    struct ais_process *process = profile_edit(profile, AIS_PROCESSES, thread->process);

    if (thread->call_cpu_ns == AIS_UNKNOWN)
        return;

    uint64_t rest_ns = count_difference(count_or_zero(thread->thread_ns), used_ns);
    uint64_t computing_ns = count_min(rest_ns, most_computing_ns(thread));

    add_cause(profile, id, AIS_TIME_CPU, computing_ns);
    add_cause(profile, id, AIS_TIME_UNKNOWN, rest_ns - computing_ns);
    memset(process->cause_ns, 0, sizeof(process->cause_ns));
}

static void sum_by_process(struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_THREAD_CAUSES); id; id--) {
        const struct ais_thread_cause *row = ais_profile_row(profile, AIS_THREAD_CAUSES, id);
        const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, row->thread);

        if (thread) {
            struct ais_process *process = profile_edit(profile, AIS_PROCESSES, thread->process);

            count_add(&process->cause_ns[row->cause], row->time_ns);
        }
    }
}

static void sum_in_totals(struct ais_profile *profile)
{
    uint64_t *totals = profile->totals.cause_ns, undivided_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        for (unsigned cause = 0; cause < AIS_TIME_CAUSE_LIMIT; cause++)
            count_add(&totals[cause], process->cause_ns[cause]);
        if (process->cause_ns[AIS_TIME_UNKNOWN] == AIS_UNKNOWN)
            count_add(&undivided_ns, process->thread_ns);
    }
    if (totals[AIS_TIME_UNKNOWN] != AIS_UNKNOWN)
        count_add(&totals[AIS_TIME_UNKNOWN], undivided_ns);
}

/* A profile of version 1.1 has no such waits, even if its ranks had. */
static void sum_mpi_by_rank(struct ais_profile *profile, unsigned table)
{
    bool is_known = count_or_zero(profile->totals.cause_ns[AIS_TIME_MPI]);

    for (ais_id id = ais_profile_count(profile, table); id; id--)
        ((struct ais_run *)profile_edit(profile, table, id))->mpi_wait_ns = AIS_UNKNOWN;
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); is_known && id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        ais_id row = table == AIS_RUNS ? process->run : process->rank_row;

        if (row)
            count_add(&((struct ais_run *)profile_edit(profile, table, row))->mpi_wait_ns,
                      process->cause_ns[AIS_TIME_MPI]);
    }
}

void causes_seal(struct ais_profile *profile)
{
    ais_id threads = ais_profile_count(profile, AIS_THREADS);
    struct account *accounts = calloc((size_t)threads + 1, sizeof(*accounts));

    if (!accounts) {
        profile_out_of_memory(profile);
        return;
    }
    memset(profile->totals.cause_ns, 0xff, sizeof(profile->totals.cause_ns));
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        struct ais_process *process = profile_edit(profile, AIS_PROCESSES, id);

        memset(process->cause_ns, 0xff, sizeof(process->cause_ns));
    }
    fit_into_lifetimes(profile, accounts);
    for (ais_id id = 1; id <= threads; id++)
        divide_rest(profile, id, accounts[id].used_ns);
    free(accounts);
    sum_by_process(profile);
    sum_in_totals(profile);
    sum_mpi_by_rank(profile, AIS_RUNS);
    sum_mpi_by_rank(profile, AIS_RANKS);
}
