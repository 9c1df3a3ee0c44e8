/* The thread states of all of a process's interpreters, which come and go while they are read. */
#pragma once

#include "cpython/reader.h"

struct cpython_thread {
    uintptr_t state;
    uintptr_t interpreter;
    uintptr_t id;       /* a pthread_t */
    uint32_t native_id; /* 0 before 3.11 */
    /*
     * Until 3.12, whoever runs code in a sub-interpreter borrows its creator's state. If this is
     * not 0, it lies on the stack of the thread that does, and counts for more than the ids.
     */
    uintptr_t borrower;

    uintptr_t next_state;
    uintptr_t next_interpreter;
    unsigned steps;
};

/* False if there is no such state. It need not be in any list. */
bool cpython_read_thread(struct cpython_reader *reader, uintptr_t state,
                         struct cpython_thread *thread);

/* Starts from a zeroed `thread`. The newest come first, and so the main thread last. */
bool cpython_next_thread(struct cpython_reader *reader, struct cpython_thread *thread);

/* The address of an interpreter's struct cpython_gil, or 0. */
uintptr_t cpython_gil_of(struct cpython_reader *reader, uintptr_t interpreter);
