/* What the files behind python.h share. */
#pragma once

#include "base/index.h"
#include "cpython/awaits.h"
#include "cpython/library.h"
#include "cpython/threads.h"
#include "outside/python.h"
#include "outside/python_memory.h"

enum {
    MOST_CHAINS = 4, /* interpreters that one thread has entered, one from the other */
    MOST_SCRIPT_FRAMES = 1024,
    KNOWN_LINES = 4096,
    PYTHON_ROOTS = 1024,
};

/* The number of a function for whose name there was no room. */
#define UNNAMED_SCRIPT UINT32_MAX

struct python_thread {
    uintptr_t state;
    uintptr_t interpreter;
    uintptr_t id;
    uintptr_t borrower;
    int tid; /* in the subject's namespace */
};

struct script_function {
    char *name;
    char *path;
    uint32_t first_line;
    enum cpython_role role;
};

struct script_frame {
    uint32_t script; /* its function's number, from 1; 0 if it is not to be shown */
    uint32_t line;
    uintptr_t address;
    uintptr_t anchor;
};

/* Innermost first. */
struct script_stack {
    uintptr_t state; /* of the innermost */
    unsigned count;
    struct script_frame frames[MOST_SCRIPT_FRAMES];
};

/* Large, but most of it is touched only once there is an interpreter. */
struct python {
    enum cpython_identity identity;
    uint32_t known_regions; /* of the subject's code, when it was last searched */
    struct index inspected; /* mappings, by a hash */
    unsigned doubts;
    uint64_t searched_ns;
    uint64_t code_start;
    uint64_t code_end;
    struct cpython cpython;

    struct python_thread *threads;
    size_t thread_count;
    uint64_t listed_ns;
    uintptr_t
        roots[PYTHON_ROOTS]; /* the outermost frames of running threads, by a hash of their ids */

    struct script_function *functions;
    uint32_t function_count;
    struct index function_index;

    uint64_t awaits_spent_ns; /* up to when the searches have used their share of the time */
    struct cpython_awaits awaits;
    uint32_t awaiting; /* the function of the innermost coroutine, in the latest merge; or 0 */
    struct cpython_reader reader;
    struct script_stack stack;
    struct {
        uint64_t key;
        uint32_t script;
        uint32_t line;
    } lines[KNOWN_LINES];
    struct cpython_memory memory;
};

/* Ready for reading, with no page copied yet; or NULL if the subject has no readable one. */
struct python *python_of(struct subject *subject);

/* Brings `python->threads` up to date, as often as that is cheap. */
void python_list_threads(struct subject *subject);

/* The thread's states. `is_expected` if it seems to be running Python. Returns how many. */
unsigned python_states_of(struct subject *subject, int tid, bool is_expected,
                          uintptr_t states[MOST_CHAINS]);

/* The id of the thread that has this state, or this pthread_t; or 0. */
int python_tid_of(struct subject *subject, uintptr_t state_or_id);

/* Into `python->stack`, which is left empty if the frames would not hold still. */
void python_take_stack(struct subject *subject, const struct task *task, bool is_expected);

/* Of the frame at that depth of `python->stack`. */
enum cpython_role python_role_at(const struct python *python, unsigned depth);
uintptr_t python_local_at(struct python *python, unsigned depth, unsigned index);

/* For the latest link with code. */
struct script_frame python_name_frame(struct python *python, const struct cpython_link *link);
