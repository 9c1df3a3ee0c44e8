#include "figures.h"

#include <string.h>

#include <ais-stats/counters.h>
#include <ais-stats/waits.h>

#define AT(field) offsetof(struct ais_totals, field)
#define CALLS(op) AT(metadata[AIS_OP_##op - AIS_OP_OPEN].ops)

static const char no_agent[] = "a process had no agent";

static bool has_process_outside(const struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--)
        if (((const struct ais_process *)ais_profile_row(profile, AIS_PROCESSES, id))->outside)
            return true;
    return false;
}

static bool has_gap(const struct ais_profile *profile, const char *name)
{
    for (ais_id id = ais_profile_count(profile, AIS_GAPS); id; id--)
        if (!strcmp(((const struct ais_gap *)ais_profile_row(profile, AIS_GAPS, id))->id, name))
            return true;
    return false;
}

static struct reading total(const struct ais_profile *profile, size_t offset, const char *unused)
{
    uint64_t value = *(const uint64_t *)((const char *)ais_profile_totals(profile) + offset);

    (void)unused;
    return (struct reading){value, value == AIS_UNKNOWN ? "it was not measured" : NULL};
}

/* One that only the agent counts. */
static struct reading of_calls(const struct ais_profile *profile, size_t offset, const char *unused)
{
    struct reading reading = total(profile, offset, unused);
    bool is_of_reads = offset == AT(read.bytes) || offset == AT(read.ops);
    bool is_of_writes = offset == AT(write.bytes) || offset == AT(write.ops);

    if (ais_profile_totals(profile)->outside)
        return (struct reading){AIS_UNKNOWN, no_agent};
    if (has_process_outside(profile))
        reading.lacks = no_agent;
    else if (has_gap(profile, "unseen-calls") ||
             (!is_of_writes && has_gap(profile, "unseen-reads")) ||
             (!is_of_reads && has_gap(profile, "unseen-writes")))
        reading.lacks = "some calls bypassed the agent";
    return reading;
}

static struct reading of_waits(const struct ais_profile *profile, size_t cause, const char *unused)
{
    struct reading reading = {0, has_process_outside(profile) ? no_agent : NULL};

    (void)unused;
    if (ais_profile_totals(profile)->cause_ns[cause] == AIS_UNKNOWN)
        return (struct reading){AIS_UNKNOWN, "waits were not recorded"};
    for (ais_id id = ais_profile_count(profile, AIS_WAITS); id; id--) {
        const struct ais_wait *wait = ais_profile_row(profile, AIS_WAITS, id);

        if (wait->cause == cause && wait->blamed_ns != AIS_UNKNOWN)
            reading.value += wait->blamed_ns;
    }
    return reading;
}

static struct reading of_phase(const struct ais_profile *profile, size_t table, const char *name)
{
    for (ais_id id = ais_profile_count(profile, table); id; id--) {
        const struct ais_phase *phase = ais_profile_row(profile, table, id);

        if (strcmp(phase->name, name) == 0 && phase->time_ns != AIS_UNKNOWN)
            return (struct reading){phase->time_ns};
    }
    return (struct reading){AIS_UNKNOWN, "the profile has no such phase"};
}

static struct reading of_counter(const struct ais_profile *profile, size_t table, const char *name)
{
    for (ais_id id = ais_profile_count(profile, table); id; id--) {
        const struct ais_counter *counter = ais_profile_row(profile, table, id);

        if (strcmp(counter->name, name) == 0 && counter->value != AIS_UNKNOWN)
            return (struct reading){counter->value};
    }
    return (struct reading){AIS_UNKNOWN, "the profile has no such counter"};
}

/* The highest of the launched processes', as a shell gives it. */
static struct reading status(const struct ais_profile *profile, size_t table, const char *unused)
{
    static const char not_seen[] = "a program's end was not seen";
    struct reading reading = {0, ais_profile_count(profile, table) ? NULL : not_seen};

    (void)unused;
    for (ais_id id = ais_profile_count(profile, table); id; id--) {
        const struct ais_run *run = ais_profile_row(profile, table, id);
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, run->process);
        int64_t code = -1;

        if (process)
            code = process->signal > 0 ? 128LL + process->signal : process->exit_code;
        if (code < 0)
            reading.lacks = not_seen;
        else if ((uint64_t)code > reading.value)
            reading.value = (uint64_t)code;
    }
    return reading;
}

const struct figure figures[] = {
    {"elapsed|time|wall", "the elapsed time", TIME, total, AT(elapsed_ns)},
    {"cpu", "the CPU time", TIME, total, AT(cpu_ns)},
    {"io", "the file I/O time", TIME, of_calls, AT(storage_wait_ns)},
    {"memory|mem|rss", "the peak memory", BYTES, total, AT(usage.peak_resident_bytes)},
    {"read", "the size of all reads", BYTES, of_calls, AT(read.bytes)},
    {"written|write", "the size of all writes", BYTES, of_calls, AT(write.bytes)},
    {"reads", "the number of reads", COUNT, of_calls, AT(read.ops)},
    {"writes", "the number of writes", COUNT, of_calls, AT(write.ops)},
    {"opens", "the number of opens", COUNT, of_calls, CALLS(OPEN)},
    {"stats", "the number of stats", COUNT, of_calls, CALLS(STAT)},
    {"syncs", "the number of syncs", COUNT, of_calls, CALLS(SYNC)},
    {"faults", "the number of major faults", COUNT, total, AT(usage.major_faults)},
    {"lock", "the time waiting for locks", TIME, of_waits, AIS_TIME_LOCK},
    {"gil", "the time waiting for the GIL", TIME, of_waits, AIS_TIME_GIL},
    {"peer", "the time waiting for peers", TIME, of_waits, AIS_TIME_PEER},
    {"sleep", "the time asleep", TIME, of_waits, AIS_TIME_SLEEP},
    {"mpi", "the time waiting in MPI", TIME, of_waits, AIS_TIME_MPI},
    {"gpu", "the time waiting for GPUs", TIME, of_waits, AIS_TIME_GPU},
    {"run-queue", "the time waiting for a CPU", TIME, of_waits, AIS_TIME_RUN_QUEUE},
    {"status", "the exit status", COUNT, status, AIS_RUNS},
    {"phase:", "the phase's time", TIME, of_phase, AIS_PHASES},
    {"counter:", "the counter", COUNT, of_counter, AIS_COUNTERS},
    {0},
};

const char *findings_lack(const struct ais_profile *profile)
{
    return ais_profile_totals(profile)->outside ? "no process had an agent" : NULL;
}
