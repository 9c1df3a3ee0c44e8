/* Which of the kernel's threads each of Python's thread states belongs to. */
#include "base/array.h"
#include "base/clocks.h"
#include "outside/python_state.h"

enum {
/* Where a thread's descriptor has its id. */
#ifdef __x86_64__
    GLIBC_TID = 720,
    MUSL_TID = 48,
#else
    GLIBC_TID = 208,
    MUSL_TID = 32,
#endif

    /* For each state, the time from one listing to the next. Reading one takes about 4 us. */
    STALE_NS = 1000 * 1000,
    STALE_ON_MISS_NS = 40 * 1000,
};

/* Before 3.11 a state has no native id, and early in 3.11 a forked child has its parent's. */
static int find_tid(struct subject *subject, const struct cpython_thread *thread)
{
    struct cpython_reader *reader = &subject->python->reader;
    int native = (int)thread->native_id;

    if (subject_task(subject, native))
        return native;

    int of_glibc = (int)cpython_word(reader, thread->id + GLIBC_TID);
    int of_musl = (int)cpython_word(reader, thread->id + MUSL_TID);

    if (subject_task(subject, of_musl))
        return of_musl;
    return native && !subject_task(subject, of_glibc) ? native : of_glibc;
}

/* A thread's descriptor is at the top of its stack. The main thread's stack is above them all. */
static int owner_of_stack(const struct python *python, uintptr_t address)
{
    const struct python_thread *nearest = NULL, *end = python->threads + python->thread_count;

    for (const struct python_thread *thread = python->threads; thread < end; thread++) {
        if (thread->id > address && (!nearest || thread->id <= nearest->id))
            nearest = thread;
    }
    return (nearest ? nearest : end - 1)->tid;
}

static void list_threads(struct subject *subject)
{
    struct python *python = subject->python;

    python->thread_count = 0;
    for (struct cpython_thread thread = {0};
         cpython_next_thread(&python->reader, &thread) &&
         array_grow(&python->threads, python->thread_count, sizeof(*python->threads));)
        python->threads[python->thread_count++] =
            (struct python_thread){thread.state, thread.interpreter, thread.id, thread.borrower,
                                   find_tid(subject, &thread)};
    for (size_t i = 0; i < python->thread_count; i++) {
        struct python_thread *thread = &python->threads[i];

        /* While nobody runs in it, that points into the state itself, or nowhere. */
        if (thread->borrower &&
            thread->borrower - thread->state > 2 * (uint64_t)THREAD_HEADER_BYTES)
            thread->tid = owner_of_stack(python, thread->borrower);
    }
    python->listed_ns = now_on(CLOCK_MONOTONIC);
}

static bool list_if_older(struct subject *subject, uint64_t ns_per_state)
{
    const struct python *python = subject->python;
    bool is_due =
        now_on(CLOCK_MONOTONIC) - python->listed_ns >= ns_per_state * python->thread_count;

    if (is_due)
        list_threads(subject);
    return is_due;
}

void python_list_threads(struct subject *subject)
{
    list_if_older(subject, STALE_NS);
}

/* A state that has been freed may be another thread's by now. */
static unsigned listed_states(struct python *python, int tid, uintptr_t states[MOST_CHAINS])
{
    unsigned count = 0;

    for (size_t i = 0; i < python->thread_count && count < MOST_CHAINS; i++) {
        const struct python_thread *listed = &python->threads[i];
        struct cpython_thread now = {0};

        if (listed->tid == tid && cpython_read_thread(&python->reader, listed->state, &now) &&
            now.id == listed->id && cpython_chain_of(&python->reader, listed->state, false).frame)
            states[count++] = listed->state;
    }
    return count;
}

unsigned python_states_of(struct subject *subject, int tid, bool is_expected,
                          uintptr_t states[MOST_CHAINS])
{
    bool is_fresh = list_if_older(subject, STALE_NS);
    unsigned count = listed_states(subject->python, tid, states);

    if (!count && !is_fresh && is_expected && list_if_older(subject, STALE_ON_MISS_NS))
        count = listed_states(subject->python, tid, states);
    return count;
}

static int listed_tid(const struct python *python, uintptr_t state_or_id)
{
    for (size_t i = python->thread_count; i-- > 0;) {
        if (python->threads[i].state == state_or_id || python->threads[i].id == state_or_id)
            return python->threads[i].tid;
    }
    return 0;
}

int python_tid_of(struct subject *subject, uintptr_t state_or_id)
{
    list_if_older(subject, listed_tid(subject->python, state_or_id) ? STALE_NS : STALE_ON_MISS_NS);
    return listed_tid(subject->python, state_or_id);
}
