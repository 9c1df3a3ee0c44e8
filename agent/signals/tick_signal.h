/*
 * The signal that the sampler borrows, and what the program believes of it. Safe in a signal
 * handler.
 *
 * It is SIGURG, which is ignored by default, so that a stray one harms nobody. The agent's handler
 * stays installed and passes on whatever is not a tick; the signal stays unblocked, and each thread
 * remembers whether the program thinks otherwise. When the program shows a use for SIGURG, the
 * sampler moves to SIGWINCH. If the program must hold that back too, the thread pauses for as long
 * as one is pending.
 */
#pragma once

#include "platform/compiler.h"
#include "platform/signals.h"

struct tick_signal {
    int signal;  /* that this thread keeps unblocked; 0 if none */
    bool wanted; /* whether it should have one */
    /*
     * The whole mask as the program last set it. Returning from a handler and siglongjmp change the
     * mask unseen, so this is believed only while the rest of it is still blocked.
     */
    uint64_t believed;
    uint32_t handler_runs; /* how often the agent's handler has run */
};

extern INTERNAL __thread struct tick_signal this_tick_signal;

void tick_signal_thread_starts(void);
void tick_signal_thread_ends(void);

/* The mask that the program believes this thread has, when it really has `real`. */
uint64_t tick_signal_program_mask(uint64_t real);

/* The program has just set its mask. */
void tick_signal_set_program_mask(uint64_t mask);

/* Releases the signal or borrows it, as is now right. All are blocked; `mask` is to follow. */
void tick_signal_update(uint64_t *mask);

/* The program handles SIGURG. One sent to a thread whose tick is pending would be lost in it. */
void tick_signal_switch(void);

/* Ends a pause, if this thread is in one and can. */
void tick_signal_resume(void);

/* Drops a blocked `signal`'s ticks, and with `any` the program's own. True if one of those is left.
 */
bool tick_signal_discard(int signal, bool any);

/* Around pthread_create, so that the new thread inherits the mask that the program believes in. */
void tick_signal_reveal_mask(void);
void tick_signal_conceal_mask(void);

/* The same for the mask and the actions of a new image. Also called in a vfork child. */
void tick_signal_before_exec(bool replaces_this_image);
void tick_signal_after_exec(void);

void tick_signal_handler(int signal, siginfo_t *info, void *context);
