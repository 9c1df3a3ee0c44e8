/* What is known of the places from which a process makes system calls. Starts zeroed. */
#pragma once

#include "outside/subject.h"

enum {
    KEPT_CALL_SITES = 256,
    FOOTPRINT_FRAMES = 8,
};

/*
 * The innermost return addresses of a call. While the kernel computes for that call they stay in
 * place, and the thread's next call of a function overwrites one.
 */
struct footprint {
    ais_id row;
    unsigned count;
    uint64_t slots[FOOTPRINT_FRAMES];
    uint64_t addresses[FOOTPRINT_FRAMES];
};

struct footprint footprint_of(const struct raw_stack *stack);
bool footprint_is_intact(const struct footprint *footprint, const struct subject *subject);

struct call_sites {
    struct {
        uint64_t key;
        ais_id row;
    } rows[KEPT_CALL_SITES];
    struct {
        uint32_t stack;
        long number;
    } numbers[KEPT_CALL_SITES];
};

/* A thread was seen in this call with this stack, and its time went to that row. */
void call_sites_note(struct call_sites *sites, int tid, const struct task_call *call,
                     uint32_t stack, ais_id row);

/* The row of the thread's latest call with the same code, depth and first argument; or 0. */
ais_id call_sites_row(const struct call_sites *sites, int tid, const struct task_call *call);

/* Which call a stack makes, or NO_SYSTEM_CALL. `pc` is the last byte of its instruction. */
long call_sites_number(const struct call_sites *sites, const struct subject *subject,
                       uint32_t stack, uint64_t pc);
