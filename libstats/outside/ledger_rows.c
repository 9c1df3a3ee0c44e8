/* A ledger as rows of a profile: the same that a segment is decoded into. */
#include <stdlib.h>
#include <string.h>

#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "base/clocks.h"
#include "outside/ledger.h"
#include "outside/perf_events.h"
#include "profile/library_waits.h"
#include "profile/log.h"

/* A thread that vanishes this shortly before its process ends was ended with it. */
#define LAST_MOMENT (100 * MILLISECOND)

/* Before a reader's first look at a process that has the agent, and after its last. */
#define UNWATCHED_TIME (200 * MILLISECOND)
/* Any thread is met in a call that has no wrapper now and then, which explains nothing. */
#define LEAST_BYPASS (10 * MILLISECOND)

enum {
    LEAST_SIGHTINGS = 2,
};

/* Where an account's time goes. Of `seen_ns` of its waits, `granted_ns` are counted. */
struct destination {
    ais_id thread;
    uint64_t seen_ns;
    uint64_t granted_ns;
    uint64_t long_ns; /* the part of `seen_ns` in waits that lasted from one look to another */
};

struct transfer {
    const struct ledger *ledger;
    struct ais_profile *profile;
    ais_id process;
    /* By the ledger's numbers. */
    const ais_id *stacks;
    struct destination *accounts;
    ais_id *samples;
    ais_id *holds;
    uint64_t *long_ns; /* by sample */
};

/* The row that an agent gave it, now or before an exec; or 0. Such rows end at `last`. */
static ais_id agents_thread(const struct transfer *transfer, ais_id last,
                            const struct account *account)
{
    ais_id id = profile_find(transfer->profile, AIS_THREADS,
                             &(struct ais_thread){transfer->process, account->writer});

    for (const struct ais_thread *thread;
         !id && (thread = ais_profile_row(transfer->profile, AIS_THREADS, last)) &&
         thread->process == transfer->process;
         last--)
        id = thread->tid == account->tid ? last : 0;
    return id;
}

static ais_id add_own_thread(const struct transfer *transfer, uint32_t number, bool is_shared)
{
    const struct account *account = ledger_account(transfer->ledger, number);
    struct ais_process *process = profile_edit(transfer->profile, AIS_PROCESSES, transfer->process);
    struct ais_thread row = {
        .process = transfer->process,
        .slot = is_shared ? 0 : 2 * number - 1, /* an agent's are even */
        .tid = is_shared ? -1 : account->tid,
        .name = account->name,
        .threads = account->threads,
        .thread_ns = account->thread_ns,
        .cpu_ns = account->cpu_ns,
        .io_wait_ns = AIS_UNKNOWN,
        .start_ns = is_shared ? 0 : account->began_ns,
        .end_ns = is_shared ? 0 : account->ended_ns ?: process->end_ns,
    };

    memset(&row.read, 0xff, sizeof(row.read));
    memset(&row.write, 0xff, sizeof(row.write));
    memset(&row.metadata, 0xff, sizeof(row.metadata));
    count_add(&process->thread_ns, account->thread_ns);
    return profile_add(transfer->profile, AIS_THREADS, &row);
}

static void add_threads(struct transfer *transfer, bool is_shared)
{
    struct ais_profile *profile = transfer->profile;
    struct ais_process *process = profile_edit(profile, AIS_PROCESSES, transfer->process);
    ais_id last = ais_profile_count(profile, AIS_THREADS);
    uint64_t threads = 0;

    for (uint32_t number = 1; number <= transfer->ledger->count; number++) {
        const struct account *account = ledger_account(transfer->ledger, number);
        ais_id id = process->outside ? 0 : agents_thread(transfer, last, account);
        struct ais_thread *thread = profile_edit(profile, AIS_THREADS, id);

        if (id && !account->writer)
            count_add(&thread->cpu_ns, account->cpu_ns);
        else if (id && !account->is_measured && thread->cpu_ns < account->cpu_ns)
            thread->cpu_ns = account->cpu_ns;
        else if (!id && !account->writer)
            id = add_own_thread(transfer, number, is_shared);
        transfer->accounts[number].thread = id;
        threads += account->threads;
    }
    if (threads > process->threads)
        process->threads = threads;
}

static uint64_t unexplained_ns(const struct ais_profile *profile, ais_id id)
{
    const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);

    if (!thread || thread->call_cpu_ns == AIS_UNKNOWN)
        return 0;

    uint64_t explained_ns = count_difference(thread->cpu_ns, thread->call_cpu_ns);

    for (unsigned i = 0; i < 2 * AIS_TIME_UNKNOWN; i++) {
        struct ais_thread_cause key = {id, i / 2, i % 2};
        const struct ais_thread_cause *row = ais_profile_row(
            profile, AIS_THREAD_CAUSES, profile_find(profile, AIS_THREAD_CAUSES, &key));

        count_add(&explained_ns, row ? row->recorded_ns : 0);
    }
    return count_difference(thread->thread_ns, explained_ns);
}

static void note_if_long(struct transfer *transfer, const struct ais_log_entry *entry)
{
    if (!entry->length_ns)
        return;
    transfer->long_ns[entry->sample] += entry->weight;
    transfer->accounts[entry->thread].long_ns += entry->weight;
}

/* Looks may have missed half of the brief waits, but long ones are nearly exact. */
static uint64_t stretched(uint64_t time_ns, uint64_t long_ns)
{
    return time_ns + count_difference(time_ns, long_ns);
}

/* Beside an agent, looks share out only the time that it has left unexplained. */
static void grant_time(struct transfer *transfer)
{
    const struct ledger *ledger = transfer->ledger;

    for (ais_id id = ais_profile_count(ledger->rows, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(ledger->rows, AIS_SAMPLES, id);

        transfer->accounts[sample->process].seen_ns += sample->io_ns + sample->wait_ns;
    }
    for (ais_id id = ais_profile_count(ledger->rows, AIS_LOG); id; id--)
        note_if_long(transfer, ais_profile_row(ledger->rows, AIS_LOG, id));
    for (uint32_t number = 1; number <= ledger->count; number++) {
        const struct account *account = ledger_account(ledger, number);
        struct destination *to = &transfer->accounts[number];

        note_if_long(transfer, &account->wait);
        to->granted_ns = to->seen_ns;
        if (!account->is_measured || !to->seen_ns)
            continue;
        to->granted_ns = count_min(unexplained_ns(transfer->profile, to->thread),
                                   stretched(to->seen_ns, to->long_ns) + UNWATCHED_TIME);
        if (to->granted_ns < LEAST_BYPASS || account->sightings < LEAST_SIGHTINGS)
            to->thread = 0;
    }
}

/* Where there is more or less time than was seen, the brief waits take up the difference first. */
static uint64_t granted(const struct destination *to, uint64_t time_ns, uint64_t long_ns)
{
    uint64_t most_ns = stretched(to->seen_ns, to->long_ns);

    if (to->granted_ns == to->seen_ns || to->long_ns >= to->seen_ns)
        return count_scaled(time_ns, to->granted_ns, to->seen_ns);
    long_ns = count_min(long_ns, time_ns);
    if (to->granted_ns >= most_ns)
        return count_scaled(stretched(time_ns, long_ns), to->granted_ns, most_ns);
    if (to->granted_ns <= to->long_ns)
        return count_scaled(long_ns, to->granted_ns, to->long_ns);
    return long_ns +
           count_scaled(time_ns - long_ns, to->granted_ns - to->long_ns, to->seen_ns - to->long_ns);
}

/* Only the time of the calls is known. */
static ais_id add_file(const struct transfer *transfer, const struct ais_sample *sample)
{
    const struct ais_file *seen = ais_profile_row(transfer->ledger->rows, AIS_FILES, sample->file);
    const struct ais_io unknown = {AIS_UNKNOWN, AIS_UNKNOWN, AIS_UNKNOWN, 0};

    if (!seen)
        return 0;

    struct ais_file file = {seen->path,  0,       seen->kind, AIS_FILE_ESTIMATED,
                            AIS_UNKNOWN, unknown, unknown};

    file.read_pattern = file.write_pattern = (struct ais_pattern){AIS_UNKNOWN, AIS_UNKNOWN};
    for (unsigned i = 0; i < AIS_METADATA_OPS; i++)
        file.metadata[i] = (struct ais_metadata){AIS_UNKNOWN, AIS_UNKNOWN};
    if (sample->op == AIS_OP_READ || sample->op == AIS_OP_WRITE)
        (sample->op == AIS_OP_READ ? &file.read : &file.write)->time_ns = sample->io_ns;
    else if (sample->op >= AIS_OP_OPEN && sample->op <= AIS_OP_UNLINK)
        file.metadata[sample->op - AIS_OP_OPEN].time_ns = sample->io_ns;
    return profile_add(transfer->profile, AIS_FILES, &file);
}

static void add_peer(const struct transfer *transfer, const char *address, uint64_t wait_ns)
{
    const struct ais_profile *rows = transfer->ledger->rows;
    const struct ais_io unknown = {AIS_UNKNOWN, AIS_UNKNOWN, AIS_UNKNOWN, AIS_UNKNOWN};
    const struct ais_peer *seen = ais_profile_row(
        rows, AIS_PEERS, profile_find(rows, AIS_PEERS, &(struct ais_peer){address}));

    if (seen)
        profile_add(transfer->profile, AIS_PEERS,
                    &(struct ais_peer){address, seen->outbound, unknown, unknown, wait_ns});
}

static void add_sample(struct transfer *transfer, ais_id id)
{
    struct ais_profile *profile = transfer->profile;
    struct ais_process *process = profile_edit(profile, AIS_PROCESSES, transfer->process);
    struct ais_sample row =
        *(const struct ais_sample *)ais_profile_row(transfer->ledger->rows, AIS_SAMPLES, id);
    uint32_t number = row.process;
    const struct account *account = ledger_account(transfer->ledger, number);
    const struct destination *to = &transfer->accounts[number];
    struct ais_thread *thread = profile_edit(profile, AIS_THREADS, to->thread);

    row.io_ns = granted(to, row.io_ns, transfer->long_ns[id]);
    row.wait_ns = granted(to, row.wait_ns, transfer->long_ns[id]);
    if (!to->thread || !(row.cpu_ns || row.io_ns || row.wait_ns))
        return;
    row.process = transfer->process;
    row.stack = transfer->stacks ? transfer->stacks[row.stack] : 0;
    row.file = add_file(transfer, &row);
    if (library_wait_relabel(profile, &row) && row.cpu_ns) {
        row.wait_ns = row.cpu_ns;
        row.wait_count = row.count;
    }
    row.side_thread = (row.op || row.cause) && number > 1;
    row.abandoned = process->state != AIS_RUNNING && account->wait.sample == id &&
                    account->wait.end_ns + LAST_MOMENT > process->end_ns;
    transfer->samples[id] = transfer->stacks ? profile_add(profile, AIS_SAMPLES, &row) : 0;
    process->samples += row.op ? row.cpu_ns / PERF_INTERVAL_NS : row.count;
    process->sampled_cpu_ns += row.cpu_ns;

    struct ais_thread_cause part = {to->thread, sample_cause(profile, &row), true,
                                    row.io_ns + row.wait_ns};

    if (part.cause != AIS_TIME_CPU)
        count_add(&thread->call_cpu_ns, row.cpu_ns);
    if (part.cause != AIS_TIME_CPU && part.cause != AIS_TIME_UNKNOWN)
        profile_add(profile, AIS_THREAD_CAUSES, &part);
    if (part.cause == AIS_TIME_PEER)
        add_peer(transfer, row.object, part.recorded_ns);
}

static void add_hold(struct transfer *transfer, ais_id id)
{
    struct ais_hold hold =
        *(const struct ais_hold *)ais_profile_row(transfer->ledger->rows, AIS_HOLDS, id);

    hold.process = transfer->process;
    hold.stack = transfer->stacks[hold.stack];
    transfer->holds[id] = profile_add(transfer->profile, AIS_HOLDS, &hold);
}

static void add_entry(const struct transfer *transfer, struct ais_log_entry entry)
{
    if (entry.kind == AIS_LOG_IO || entry.kind == AIS_LOG_WAIT)
        entry.weight = granted(&transfer->accounts[entry.thread], entry.weight,
                               entry.length_ns ? entry.weight : 0);
    entry.thread = transfer->accounts[entry.thread].thread;
    entry.sample = transfer->samples[entry.sample];
    entry.hold = transfer->holds[entry.hold];
    if (!entry.weight || !(entry.sample || entry.hold))
        return;
    profile_add(transfer->profile, AIS_LOG, &entry);

    const struct ais_sample *sample = ais_profile_row(transfer->profile, AIS_SAMPLES, entry.sample);

    /* A library's spinning is a wait as well. */
    if (entry.kind == AIS_LOG_CPU && sample && sample->cause) {
        entry.kind = AIS_LOG_WAIT;
        entry.length_ns = entry.weight;
        profile_add(transfer->profile, AIS_LOG, &entry);
    }
}

static void add_log(const struct transfer *transfer)
{
    const struct ledger *ledger = transfer->ledger;

    for (ais_id id = 1; id <= ais_profile_count(ledger->rows, AIS_LOG); id++)
        add_entry(transfer,
                  *(const struct ais_log_entry *)ais_profile_row(ledger->rows, AIS_LOG, id));
    for (uint32_t number = 1; number <= ledger->count; number++) {
        struct ais_log_entry wait = ledger_account(ledger, number)->wait;

        wait.level = 63 - __builtin_clzll(wait.weight | 1);
        wait.partial = !ledger_account(ledger, number)->ended_ns;
        add_entry(transfer, wait);
    }
    log_keep_budget(transfer->profile);
}

void ledger_describe(const struct ledger *ledger, const ais_id *stacks, struct ais_profile *profile,
                     ais_id process, bool is_shared)
{
    ais_id samples = ais_profile_count(ledger->rows, AIS_SAMPLES);
    ais_id holds = ais_profile_count(ledger->rows, AIS_HOLDS);
    struct transfer transfer = {
        ledger,
        profile,
        process,
        stacks,
        calloc((size_t)ledger->count + 1, sizeof(struct destination)),
        calloc((size_t)samples + 1, sizeof(ais_id)),
        calloc((size_t)holds + 1, sizeof(ais_id)),
        calloc((size_t)samples + 1, sizeof(uint64_t)),
    };

    if (transfer.accounts && transfer.samples && transfer.holds && transfer.long_ns &&
        profile_is_whole(ledger->rows)) {
        add_threads(&transfer, is_shared);
        grant_time(&transfer);
        for (ais_id id = 1; id <= samples; id++)
            add_sample(&transfer, id);
        for (ais_id id = 1; stacks && id <= holds; id++)
            add_hold(&transfer, id);
        add_log(&transfer);
    } else {
        profile_out_of_memory(profile);
    }
    free(transfer.accounts);
    free(transfer.samples);
    free(transfer.holds);
    free(transfer.long_ns);
}
