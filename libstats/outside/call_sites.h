/* What is known of the places from which a process makes system calls. Starts zeroed. */
#pragma once

#include "outside/ledger.h"

enum {
    KEPT_CALL_SITES = 256,
};

/* One thread's calls with the same code, depth and first argument. */
struct call_site {
    uint64_t key;
    ais_id row; /* of the latest that had a stack; or else with only its innermost frame */
    bool has_stack;
    uint64_t owed_ns; /* the time of those that were seen before any had a stack */
};

struct call_sites {
    struct call_site sites[KEPT_CALL_SITES];
    struct {
        uint32_t stack;
        long number;
    } numbers[KEPT_CALL_SITES];
};

/* It may take another's place, whose time then goes to the ledger. */
struct call_site *call_site_of(struct call_sites *sites, struct ledger *ledger, int tid,
                               const struct task_call *call, uint64_t now_ns);

/* Gives what a site is owed to its row. Instants count from the epoch. */
void call_site_settle(struct call_site *site, struct ledger *ledger, uint64_t now_ns);

void call_sites_note(struct call_sites *sites, uint32_t stack, long number);

/* Whether a thread was seen in that call with that stack. */
bool call_sites_know(const struct call_sites *sites, uint32_t stack, long number);

/* Which call a stack makes, or NO_SYSTEM_CALL. `pc` is the last byte of its instruction. */
long call_sites_number(const struct call_sites *sites, const struct subject *subject,
                       uint32_t stack, uint64_t pc);
