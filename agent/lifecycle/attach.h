/* What the wrappers of fork, clone and the threads tell agent_attach(). Safe in a signal handler.
 */
#pragma once

#include "thread/thread.h"

/* Starts the agent, a forked child's segment or this thread, whichever is due. Keeps errno. */
bool agent_attach(void);

/* Whether the settings let the agent do anything in this image. Starts it if need be. */
bool agent_enabled(void);

/* Whether anything has yet started the agent in this image. */
bool attach_has_begun(void);

/* Around a fork. */
void attach_before_fork(void);
void attach_in_parent(void);
void attach_in_child(void);

/* Sets the thread up to tell itself from a child that is about to share its memory and TLS. */
enum lending {
    LENT_TO_NOBODY,
    LENT_UNTIL_EXEC, /* the thread sleeps meanwhile, as in vfork */
    LENT_FOR_GOOD,
};

void attach_lend_thread(enum lending lending);

/* Whether the caller is such a child. */
bool attach_is_borrower(void);
/* CLOCK_BOOTTIME from before the calling borrower was made. */
uint64_t attach_lent_at(void);

void attach_thread_ends(void);

/* From now on the agent makes no system call, here or in a forked child. */
void attach_stand_down(void);
bool attach_has_stood_down(void);
