#include "python/locks.h"

#include "python/code.h"
#include "thread/thread.h"
#include "unwind/memo.h"

enum {
    OWNERS = 1024,
    /* In an owner's note: it has waited for the lock that it held itself, as only a queue does. */
    AWAITED_BY_OWNER = 1 << 30,
    NEAR_ON_STACK = 4096,
};

static const struct cpython_gil *gil;

/* A part of an address's hash, then the note. A newer one pushes an older one out. */
static BULK uint64_t owners[OWNERS];

bool python_is_gil(const void *address)
{
    const struct interpreter *interpreter = interpreter_found();

    return interpreter &&
           (uintptr_t)address - interpreter->python.runtime < interpreter->python.runtime_bytes;
}

bool python_is_finalizing(void)
{
    const struct interpreter *interpreter = interpreter_found();

    return interpreter->is_finalizing && interpreter->is_finalizing();
}

void python_gil_is_at(const pthread_cond_t *condition)
{
    if (!rprof_load(&gil))
        rprof_store(&gil, (const void *)((const char *)condition -
                                         offsetof(struct cpython_gil, condition)));
}

bool python_gil_is_taken(void)
{
    return rprof_load(&gil) && rprof_load(&gil->locked) > 0;
}

/* The notes of a parent are not its child's. */
static uint64_t hash_of(uintptr_t address)
{
    return memo_mix(address, segment.generation);
}

static void put_note(uintptr_t address, uint32_t note)
{
    uint64_t hash = hash_of(address);

    rprof_store(&owners[hash % OWNERS], hash >> 32 << 32 | note);
}

static uint32_t note_on(uintptr_t address)
{
    uint64_t hash = hash_of(address), entry = rprof_load(&owners[hash % OWNERS]);

    return entry >> 32 == hash >> 32 ? (uint32_t)entry : 0;
}

void python_note_owner(uintptr_t semaphore)
{
    put_note(semaphore, this_thread.tid);
}

void python_note_thread(uintptr_t state)
{
    if (note_on(state) != this_thread.tid)
        put_note(state, this_thread.tid);
}

uint32_t python_lock_holder(uintptr_t semaphore)
{
    return note_on(semaphore) & ~AWAITED_BY_OWNER;
}

uint32_t python_gil_holder(uintptr_t part)
{
    (void)part;
    return python_gil_is_taken() ? note_on(rprof_load(&gil->last_holder)) : 0;
}

bool python_is_lock(const sem_t *semaphore, uintptr_t caller)
{
    const struct interpreter *interpreter = interpreter_found();
    /* glibc's mark of one that processes share, as multiprocessing's are. */
    const int __attribute__((may_alias)) *shared = (const int *)semaphore + 2;

    return interpreter && caller - interpreter->code < interpreter->code_bytes && !*shared;
}

enum python_wait python_wait_for(const sem_t *semaphore, rprof_ref stack)
{
    uintptr_t address = (uintptr_t)semaphore;
    bool is_own = address - (uintptr_t)__builtin_dwarf_cfa() < NEAR_ON_STACK;
    uint32_t note = is_own ? 0 : note_on(address);

    if (note == this_thread.tid)
        put_note(address, note |= AWAITED_BY_OWNER);
    if (note & AWAITED_BY_OWNER)
        return PYTHON_CONDITION;

    const struct rprof_origin *function = script_function(stack);
    enum cpython_role role = function ? function_role(function) : ROLE_CONDITION;

    if (role != ROLE_CONDITION && role != ROLE_JOIN)
        return is_own ? PYTHON_UNNAMED_LOCK : PYTHON_LOCK;
    return role == ROLE_JOIN ? PYTHON_JOIN : PYTHON_CONDITION;
}
