/* Where a watched thread computes, and so where it waits for a CPU. */
#pragma once

#include "outside/watched_thread.h"

/* What the scheduler has counted since the last look. */
void computing_note_run(struct watched_thread *thread, uint64_t cpu_ns, uint64_t blocks);

void computing_start_if_busy(struct wall_clock *clock, struct watched_thread *thread,
                             bool is_running);

/* Takes the kernel's samples. */
void computing_drain(struct wall_clock *clock, struct watched_thread *thread);

/* A look has found it runnable. `has_blocked` if it has been in a wait since the last. */
void computing_look(struct wall_clock *clock, struct watched_thread *thread, bool has_blocked,
                    uint64_t now_ns);

/* A look has found it in a wait, with that stack and row. */
void computing_note_wait(struct wall_clock *clock, struct watched_thread *thread,
                         const struct sighting *sighting, uint32_t stack, ais_id row);

void computing_settle(struct wall_clock *clock, struct watched_thread *thread);

/* The recent wait whose return addresses are still on its stack, or NULL. */
const struct recent_call *computing_present_call(const struct wall_clock *clock,
                                                 const struct watched_thread *thread);
