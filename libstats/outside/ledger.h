/*
 * The samples that were taken from outside one process, their sums and their log. Stacks get their
 * names only when the ledger is described, since a runtime may name its code late.
 */
#pragma once

#include <ais-stats/log.h>

#include "outside/stacks.h"
#include "profile/samples.h"
#include "rprof/segment.h"

/* A thread, with the ended threads whose place it took. */
struct account {
    int tid; /* in its own namespace */
    char name[32];
    rprof_ref writer; /* 0 if it has no agent */
    bool is_measured; /* by that, so that only the waits which bypass it are here */
    uint64_t sightings;
    uint64_t threads;
    uint64_t thread_ns;
    uint64_t cpu_ns;
    uint64_t ruler;            /* for the levels of its entries */
    struct ais_log_entry wait; /* that it was last seen in, and which is not logged yet */
    uint64_t began_ns; /* when its latest thread's time began to be counted, since the epoch */
    uint64_t ended_ns; /* since the epoch; 0 while a thread has it */
};

/* Starts zeroed. */
struct ledger {
    struct ais_profile *rows; /* in which a process stands for an account, and stacks are below */
    struct stacks stacks;
    struct account *accounts;
    uint32_t count;
};

/* False if memory ran out. */
bool ledger_open(struct ledger *ledger);
void ledger_close(struct ledger *ledger);

/* The number, from 1, of an account for a new thread; 0 if memory ran out. */
uint32_t ledger_new_account(struct ledger *ledger, rprof_ref writer);

static inline struct account *ledger_account(const struct ledger *ledger, uint32_t number)
{
    return &ledger->accounts[number - 1];
}

/* The row for an account's time on a stack: in that wait, or with NULL on the CPU. */
ais_id ledger_row(struct ledger *ledger, uint32_t account, uint32_t stack,
                  const struct sighting *sighting);

/* The row for waiting for a CPU where another row computes. */
ais_id ledger_queue_row(struct ledger *ledger, ais_id row);

/* Instants count from the epoch. In an I/O call, CPU time is that call's time too. */
void ledger_add_cpu(struct ledger *ledger, ais_id row, uint64_t cpu_ns, uint64_t end_ns);

/* For time that is spread over many short waits. */
void ledger_add_waiting(struct ledger *ledger, ais_id row, uint64_t time_ns, uint64_t end_ns);

/*
 * For a wait, which is logged when it is ended. Seen once it may stand for many short ones; seen
 * again it is one, and has a length.
 */
void ledger_begin_wait(struct ledger *ledger, ais_id row, uint64_t time_ns, uint64_t end_ns);
void ledger_extend_wait(struct ledger *ledger, uint32_t account, uint64_t time_ns, uint64_t end_ns);
void ledger_add_to_wait(struct ledger *ledger, uint32_t account, uint64_t time_ns); /* unseen */
void ledger_end_wait(struct ledger *ledger, uint32_t account);

/* Others waited for `lock` while its holder spent time as in that row. */
void ledger_add_hold(struct ledger *ledger, const char *lock, ais_id row, uint64_t time_ns,
                     uint64_t end_ns);

/*
 * Adds threads, causes, samples, holds, files, peers and the log to a process of `profile`.
 * `stacks` is from stacks_name(); NULL leaves samples out. `is_shared` if the process's row stands
 * for many.
 */
void ledger_describe(const struct ledger *ledger, const ais_id *stacks, struct ais_profile *profile,
                     ais_id process, bool is_shared);
