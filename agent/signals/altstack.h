/*
 * A signal stack for each thread, which the program does not see, so that a tick needs nothing of a
 * tiny thread stack or a coroutine's. One that the program installs takes its place.
 */
#pragma once

#include <stdbool.h>

void altstack_thread_starts(bool for_ticks);
void altstack_thread_ends(void);

/* False while the program's own signal stack is too small for a tick. */
bool altstack_has_room(void);

/* Calls `function` on the agent's stack. Every signal must be blocked. */
void altstack_run(void (*function)(void *), void *argument);
