/* What is known of the places from which a process makes system calls. Starts zeroed. */
#pragma once

#include "outside/subject.h"

enum {
    KEPT_CALL_SITES = 256,
};

struct call_sites {
    struct {
        uint64_t key;
        ais_id row; /* 0 once there have been several */
    } rows[KEPT_CALL_SITES];
    struct {
        uint32_t stack;
        long number;
    } numbers[KEPT_CALL_SITES];
};

/* A thread was seen in this call with this stack, and its time went to that row. */
void call_sites_note(struct call_sites *sites, int tid, const struct task_call *call,
                     uint32_t stack, ais_id row);

/* Whether a thread was seen in that call with that stack. */
bool call_sites_know(const struct call_sites *sites, uint32_t stack, long number);

/* The one row of the thread's calls with the same code, depth and first argument; or 0. */
ais_id call_sites_row(const struct call_sites *sites, int tid, const struct task_call *call);

/* Which call a stack makes, or NO_SYSTEM_CALL. `pc` is the last byte of its instruction. */
long call_sites_number(const struct call_sites *sites, const struct subject *subject,
                       uint32_t stack, uint64_t pc);
