/* What the holders of locks do while other threads wait for them. */
#pragma once

#include "outside/watched_thread.h"

/* The thread has just been found in that wait. */
void holds_note_wait(struct watched_thread *thread, const struct sighting *sighting,
                     uint64_t now_ns);

/* Charges each waiter's time since the last look to what its lock's holder does now. */
void holds_look(struct wall_clock *clock, uint64_t now_ns);
