#include "outside/ledger.h"

#include <stdlib.h>

#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "base/array.h"
#include "base/clocks.h"
#include "profile/log.h"
#include "rprof/log.h"

enum {
    OWN_ACCOUNTS = 256, /* later threads take the places of ended ones */
    DETAILED_ROWS = 1 << 18,
};

bool ledger_open(struct ledger *ledger)
{
    return (ledger->rows = profile_new());
}

void ledger_close(struct ledger *ledger)
{
    ais_profile_free(ledger->rows);
    stacks_free(&ledger->stacks);
    free(ledger->accounts);
}

/* See rprof_log_entry. */
static unsigned level_of(struct account *account, const struct ais_log_entry *entry, unsigned cause)
{
    uint64_t from = account->ruler;

    account->ruler += (entry->weight >> rprof_log_shift(entry->kind, cause)) + 1;
    return 64 - __builtin_clzll(from ^ account->ruler);
}

static void add_to_log(struct ledger *ledger, struct ais_log_entry entry)
{
    const struct ais_sample *sample = ais_profile_row(ledger->rows, AIS_SAMPLES, entry.sample);

    if (!entry.weight)
        return;
    entry.level =
        level_of(ledger_account(ledger, entry.thread), &entry, sample ? sample->cause : 0);
    profile_add(ledger->rows, AIS_LOG, &entry);
    log_keep_budget(ledger->rows);
}

void ledger_end_wait(struct ledger *ledger, uint32_t account)
{
    struct ais_log_entry *wait = &ledger_account(ledger, account)->wait;

    add_to_log(ledger, *wait);
    *wait = (struct ais_log_entry){0};
}

/* The first thread's stays its own, and threads that share a writer share an account. */
static bool may_take_over(const struct ledger *ledger, uint32_t number, rprof_ref writer)
{
    const struct account *account = ledger_account(ledger, number);

    return account->ended_ns && account->writer == writer &&
           (writer || (number > 1 && ledger->count >= OWN_ACCOUNTS));
}

uint32_t ledger_new_account(struct ledger *ledger, rprof_ref writer)
{
    for (uint32_t number = 1; number <= ledger->count; number++) {
        if (may_take_over(ledger, number, writer)) {
            ledger_end_wait(ledger, number);
            ledger_account(ledger, number)->ended_ns = 0;
            ledger_account(ledger, number)->threads++;
            return number;
        }
    }
    if (!array_grow(&ledger->accounts, ledger->count, sizeof(*ledger->accounts)))
        return 0;
    ledger->accounts[ledger->count] = (struct account){
        .writer = writer,
        .threads = 1,
        .ruler = hash_mix(now_on(CLOCK_MONOTONIC), ledger->count) >> 16,
    };
    return ++ledger->count;
}

ais_id ledger_row(struct ledger *ledger, uint32_t account, uint32_t stack,
                  const struct sighting *sighting)
{
    struct ais_profile *rows = ledger->rows;
    bool has_room = ais_profile_count(rows, AIS_SAMPLES) < DETAILED_ROWS;
    struct ais_sample key = {account, stack, .estimated = sighting};

    if (sighting) {
        key.op = sighting->op;
        key.cause = sighting->op ? AIS_TIME_NONE : sighting->cause;
        key.object = sighting->object == sighting->path ? "" : sighting->object;
    }
    if (sighting && sighting->path && has_room)
        key.file = profile_add(rows, AIS_FILES,
                               &(struct ais_file){sighting->path, .kind = sighting->kind});
    if (sighting && sighting->kind == AIS_KIND_SOCKET && has_room)
        profile_add(rows, AIS_PEERS, &(struct ais_peer){sighting->object, sighting->outbound});
    if (!has_room && sighting)
        key = (struct ais_sample){account, stack, .cause = sighting->cause, .estimated = true};
    return profile_intern(rows, AIS_SAMPLES, &key);
}

static struct ais_sample *sample_at(const struct ledger *ledger, ais_id row)
{
    return profile_edit(ledger->rows, AIS_SAMPLES, row);
}

ais_id ledger_queue_row(struct ledger *ledger, ais_id row)
{
    const struct ais_sample *sample = sample_at(ledger, row);

    /* A call's time includes it. */
    return sample->op || !row ? row
                              : ledger_row(ledger, sample->process, sample->stack,
                                           &(struct sighting){AIS_TIME_RUN_QUEUE, ""});
}

static enum sample_kind kind_of_wait(const struct ledger *ledger, ais_id row)
{
    return sample_at(ledger, row)->op ? SAMPLE_IO : SAMPLE_WAIT;
}

/* Adds to the row, and returns the entry for that. */
static struct ais_log_entry add(struct ledger *ledger, ais_id row, enum sample_kind kind,
                                uint64_t count, uint64_t weight, uint64_t end_ns)
{
    struct ais_sample *sample = sample_at(ledger, row);

    if (!row)
        return (struct ais_log_entry){0};
    weight_add(sample, IN_SAMPLE_COUNT, kind, count);
    weight_add(sample, IN_SAMPLE, kind, weight);
    return (struct ais_log_entry){
        .thread = sample->process,
        .tid = ledger_account(ledger, sample->process)->tid,
        .kind = kind,
        .sample = row,
        .end_ns = end_ns,
        .count = count,
        .weight = weight,
    };
}

void ledger_add_cpu(struct ledger *ledger, ais_id row, uint64_t cpu_ns, uint64_t end_ns)
{
    add_to_log(ledger, add(ledger, row, SAMPLE_CPU, 1, cpu_ns, end_ns));
    if (sample_at(ledger, row)->op)
        add_to_log(ledger, add(ledger, row, SAMPLE_IO, 0, cpu_ns, end_ns));
}

void ledger_add_waiting(struct ledger *ledger, ais_id row, uint64_t time_ns, uint64_t end_ns)
{
    enum sample_kind kind = kind_of_wait(ledger, row);

    add_to_log(ledger, add(ledger, row, kind, kind == SAMPLE_WAIT, time_ns, end_ns));
}

void ledger_begin_wait(struct ledger *ledger, ais_id row, uint64_t time_ns, uint64_t end_ns)
{
    struct ais_log_entry entry = add(ledger, row, kind_of_wait(ledger, row), 1, time_ns, end_ns);

    if (row)
        ledger_account(ledger, entry.thread)->wait = entry;
}

void ledger_extend_wait(struct ledger *ledger, uint32_t account, uint64_t time_ns, uint64_t end_ns)
{
    struct ais_log_entry *wait = &ledger_account(ledger, account)->wait;

    if (!wait->sample)
        return;
    add(ledger, wait->sample, wait->kind, 0, time_ns, end_ns);
    ledger_account(ledger, account)->sightings++;
    wait->weight += time_ns;
    wait->length_ns = wait->weight;
    wait->end_ns = end_ns;
}

void ledger_add_to_wait(struct ledger *ledger, uint32_t account, uint64_t time_ns)
{
    struct ais_log_entry *wait = &ledger_account(ledger, account)->wait;

    if (!wait->sample)
        return;
    add(ledger, wait->sample, wait->kind, 0, time_ns, wait->end_ns);
    wait->weight += time_ns;
    wait->length_ns += wait->length_ns ? time_ns : 0;
    wait->end_ns += time_ns;
}

void ledger_add_hold(struct ledger *ledger, const char *lock, ais_id row, uint64_t time_ns,
                     uint64_t end_ns)
{
    const struct ais_sample *sample = sample_at(ledger, row);
    struct ais_hold hold = {sample->process, lock, sample_cause(ledger->rows, sample),
                            sample->stack, .time_ns = time_ns};

    if (row)
        add_to_log(ledger, (struct ais_log_entry){
                               .thread = sample->process,
                               .tid = ledger_account(ledger, sample->process)->tid,
                               .kind = AIS_LOG_HOLD,
                               .hold = profile_add(ledger->rows, AIS_HOLDS, &hold),
                               .end_ns = end_ns,
                               .weight = time_ns,
                           });
}
