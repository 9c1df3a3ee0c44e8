/*
 * CPython's locks, which are made of libc's conditions and semaphores. Safe in a signal handler.
 * Test python_absent first.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "publish/segment.h"

/* Whether that mutex or condition is a part of the GIL. */
bool python_is_gil(const void *address);

/* Once it is, the frames of a thread that waits for the GIL may be freed at any moment. */
bool python_is_finalizing(void);

/* The thread is about to wait on the GIL's own condition. */
void python_gil_is_at(const pthread_cond_t *condition);
bool python_gil_is_taken(void);

/* The id of a thread, or 0. There is one GIL, whichever part of it is given. */
uint32_t python_gil_holder(uintptr_t part);

/* Whether the interpreter has made this call on a semaphore, for a threading.Lock or the like. */
bool python_is_lock(const sem_t *semaphore, uintptr_t caller);

/* A semaphore does not know who took it, nor does a thread state know its thread's id. */
void python_note_owner(uintptr_t semaphore);
void python_note_thread(uintptr_t state);
uint32_t python_lock_holder(uintptr_t semaphore);

/* Python uses its locks for much besides exclusion. */
enum python_wait {
    PYTHON_LOCK,
    PYTHON_UNNAMED_LOCK, /* from 3.13 the semaphore is the waiter's own, and says nothing */
    PYTHON_CONDITION,    /* or an event, or a queue */
    PYTHON_JOIN,
};

/* What the thread means by waiting for that semaphore, on that stack. */
enum python_wait python_wait_for(const sem_t *semaphore, rprof_ref stack);
