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

struct transfer {
    const struct ledger *ledger;
    struct ais_profile *profile;
    ais_id process;
    /* The profile's ids, by the ledger's. */
    ais_id *stacks;
    ais_id *threads;
    ais_id *samples;
    ais_id *holds;
};

/* That of an agent which the process had before an exec, and which has counted its lifetime. */
static ais_id agents_thread(const struct transfer *transfer, ais_id first_own, int tid)
{
    for (ais_id id = first_own - 1; id; id--) {
        const struct ais_thread *thread = ais_profile_row(transfer->profile, AIS_THREADS, id);

        if (thread->process != transfer->process)
            break;
        if (thread->tid == tid)
            return id;
    }
    return 0;
}

static void add_threads(struct transfer *transfer, bool is_shared)
{
    struct ais_profile *profile = transfer->profile;
    struct ais_process *process = profile_edit(profile, AIS_PROCESSES, transfer->process);
    ais_id first_own = ais_profile_count(profile, AIS_THREADS) + 1;
    uint64_t threads = 0;

    for (uint32_t number = 1; number <= transfer->ledger->count; number++) {
        const struct account *account = ledger_account(transfer->ledger, number);
        ais_id id = process->outside ? 0 : agents_thread(transfer, first_own, account->tid);
        struct ais_thread row = {
            .process = transfer->process,
            .slot = is_shared ? 0 : 2 * number - 1, /* an agent's are even */
            .tid = is_shared ? -1 : account->tid,
            .name = account->name,
            .threads = account->threads,
            .thread_ns = account->thread_ns,
            .cpu_ns = account->cpu_ns,
            .io_wait_ns = AIS_UNKNOWN,
        };

        memset(&row.read, 0xff, sizeof(row.read));
        memset(&row.write, 0xff, sizeof(row.write));
        memset(&row.metadata, 0xff, sizeof(row.metadata));
        if (id)
            count_add(&((struct ais_thread *)profile_edit(profile, AIS_THREADS, id))->cpu_ns,
                      account->cpu_ns);
        else
            count_add(&process->thread_ns, account->thread_ns);
        transfer->threads[number] = id ?: profile_add(profile, AIS_THREADS, &row);
        threads += account->threads;
    }
    if (threads > process->threads)
        process->threads = threads;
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
    if (sample->op == AIS_OP_READ || sample->op == AIS_OP_WRITE)
        (sample->op == AIS_OP_READ ? &file.read : &file.write)->time_ns = sample->io_ns;
    else if (sample->op >= AIS_OP_OPEN && sample->op <= AIS_OP_UNLINK)
        file.metadata[sample->op - AIS_OP_OPEN] =
            (struct ais_metadata){AIS_UNKNOWN, AIS_UNKNOWN, sample->io_ns};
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
    struct ais_thread *thread = profile_edit(profile, AIS_THREADS, transfer->threads[number]);

    if (!row.cpu_ns && !row.io_ns && !row.wait_ns)
        return;
    row.process = transfer->process;
    row.stack = transfer->stacks[row.stack];
    row.file = add_file(transfer, &row);
    if (library_wait_relabel(profile, &row) && row.cpu_ns) {
        row.wait_ns = row.cpu_ns;
        row.wait_count = row.count;
    }
    row.side_thread = (row.op || row.cause) && number > 1;
    row.abandoned = process->state != AIS_RUNNING && account->wait.sample == id &&
                    account->wait.end_ns + LAST_MOMENT > process->end_ns;
    transfer->samples[id] = profile_add(profile, AIS_SAMPLES, &row);
    process->samples += row.op ? row.cpu_ns / PERF_INTERVAL_NS : row.count;
    process->sampled_cpu_ns += row.cpu_ns;

    struct ais_thread_cause part = {transfer->threads[number], sample_cause(profile, &row), true,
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
    entry.thread = transfer->threads[entry.thread];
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

void ledger_describe(const struct ledger *ledger, const struct subject *subject,
                     struct ais_profile *profile, ais_id process, bool is_shared)
{
    ais_id samples = ais_profile_count(ledger->rows, AIS_SAMPLES);
    ais_id holds = ais_profile_count(ledger->rows, AIS_HOLDS);
    struct transfer transfer = {
        ledger,
        profile,
        process,
        stacks_name(&ledger->stacks, subject, profile),
        calloc((size_t)ledger->count + 1, sizeof(ais_id)),
        calloc((size_t)samples + 1, sizeof(ais_id)),
        calloc((size_t)holds + 1, sizeof(ais_id)),
    };

    if (transfer.stacks && transfer.threads && transfer.samples && transfer.holds &&
        profile_is_whole(ledger->rows)) {
        add_threads(&transfer, is_shared);
        for (ais_id id = 1; id <= samples; id++)
            add_sample(&transfer, id);
        for (ais_id id = 1; id <= holds; id++)
            add_hold(&transfer, id);
        add_log(&transfer);
    } else {
        profile_out_of_memory(profile);
    }
    free(transfer.stacks);
    free(transfer.threads);
    free(transfer.samples);
    free(transfer.holds);
}
