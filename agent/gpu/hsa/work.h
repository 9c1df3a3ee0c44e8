/*
 * Timing dispatches and copies without standing in their way. The GPU stamps its start and end on
 * a packet's completion signal, which is one of three kinds:
 *
 *   own       The packet had none, and gets one of the agent's, which raises no interrupt.
 *   borrowed  The program's stays in place, and is read before the program sets or destroys it.
 *   relayed   The program's is still on loan for earlier work, whose stamps this would overwrite.
 *             The packet gets one of the agent's, and the program's is decremented in its turn.
 *
 * No thread watches the first two kinds. They are collected when the program submits more, or
 * learns that something has finished: so what it has waited for is published, even at a SIGKILL.
 *
 * All of this needs the GPU lock, except where noted.
 */
#pragma once

#include "gpu/hsa/runtime.h"

void lane_open(struct gpu_lane *lane, struct gpu *gpu, uint32_t number);
/* Once the GPU will do no more of the lane's work. */
void lane_close(struct gpu_lane *lane);

struct ticket {
    struct work *work; /* NULL if the job cannot be timed */
    uint64_t serial;
};

/* Before a job is submitted. May replace `*completion`. */
struct ticket work_watch(struct gpu_lane *lane, struct job job, hsa_signal_t *completion);
/* For a packet that is no job. It is watched if it would stamp a signal that is on loan. */
void work_pass(struct gpu_lane *lane, hsa_signal_t *completion, bool always_watch);
/* If the job could not be submitted after all. */
void work_cancel(struct ticket ticket);

void work_collect(void);

/* These two take the lock themselves, and cost a load when there is nothing to do. */
void work_collect_if_any(void);
void work_return_signal(hsa_signal_t signal);

void work_unload(void);
void work_forget(void);
