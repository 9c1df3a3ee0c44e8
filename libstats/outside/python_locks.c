/* Telling the GIL and the locks of the threading module from other futexes. */
#include <inttypes.h>

#include "cpython/objects.h"
#include "outside/python_state.h"

enum {
    WORD = sizeof(uint64_t),
    SEARCHED_SLOTS = 48, /* of a frame's variables and its stack of values */
};

static int holder_of_gil(struct subject *subject, uintptr_t address)
{
    struct cpython_gil gil;

    if (!cpython_copy(&subject->python->reader, &gil, address, sizeof(gil)) || gil.locked <= 0)
        return 0;
    return python_tid_of(subject, gil.last_holder);
}

/* From 3.12 on each interpreter may have its own. 0 if the futex is part of none. */
static uintptr_t gil_with(struct python *python, uint64_t futex)
{
    for (size_t i = 0; i < python->thread_count; i++) {
        if (i && python->threads[i].interpreter == python->threads[i - 1].interpreter)
            continue;

        uintptr_t gil = cpython_gil_of(&python->reader, python->threads[i].interpreter);

        if (gil && futex - gil < sizeof(struct cpython_gil))
            return gil;
    }
    return 0;
}

static bool has_type(struct cpython_reader *reader, uintptr_t object, const char *name)
{
    uintptr_t type = cpython_type(reader, object) + reader->python->layout.object_header;
    char text[16];

    return cpython_copy(reader, text, cpython_word(reader, type + TYPE_NAME), strlen(name) + 1) &&
           memcmp(text, name, strlen(name) + 1) == 0;
}

static bool is_lock(struct cpython_reader *reader, uintptr_t object)
{
    return has_type(reader, object, "_thread.lock") || has_type(reader, object, "_thread.RLock");
}

/*
 * The newer locks hold a mutex, whose address a waiter keeps before its own semaphore. The older
 * point to a semaphore, and the frame that waits holds the lock, or a method that is bound to it.
 */
static uintptr_t lock_with(struct python *python, uint64_t futex)
{
    struct cpython_reader *reader = &python->reader;
    unsigned header = python->cpython.layout.object_header;
    uintptr_t holder_of_mutex = cpython_word(reader, futex - WORD) - header;

    if (python->cpython.layout.minor >= 13 && is_lock(reader, holder_of_mutex))
        return holder_of_mutex;
    for (unsigned i = 0; i < SEARCHED_SLOTS; i++) {
        uintptr_t object = python_local_at(python, 0, i);

        if (cpython_word(reader, object + header) != futex)
            object = cpython_word(reader, object + header + WORD);
        if (cpython_word(reader, object + header) == futex && is_lock(reader, object))
            return object;
    }
    return 0;
}

static void sight_join(struct subject *subject, struct sighting *sighting)
{
    struct python *python = subject->python;
    uintptr_t id = cpython_attribute(&python->reader, python_local_at(python, 0, 0), "_native_id");
    int tid = cpython_small_number(&python->reader, id);

    sighting->holder_tid = subject_task(subject, tid) ? tid : 0;
    sighting->object =
        sighting->holder_tid ? profile_format(subject->profile, "thread %d", tid) : "thread";
}

static bool sight_lock(struct subject *subject, uint64_t futex, struct sighting *sighting)
{
    struct python *python = subject->python;
    uintptr_t lock = lock_with(python, futex);
    uintptr_t owner = lock + python->cpython.layout.object_header + WORD;

    if (!lock)
        return false;
    sighting->cause = AIS_TIME_LOCK;
    sighting->object = profile_format(subject->profile, "Python lock 0x%" PRIxPTR, lock);
    if (has_type(&python->reader, lock, "_thread.RLock"))
        sighting->holder_tid = python_tid_of(subject, cpython_word(&python->reader, owner));
    return true;
}

bool python_sight_futex(struct subject *subject, const struct task *task, uint64_t futex,
                        struct sighting *sighting)
{
    struct python *python = python_of(subject);

    if (!python)
        return false;
    python_list_threads(subject);

    uintptr_t gil = gil_with(python, futex);

    if (gil) {
        int holder = holder_of_gil(subject, gil);

        sighting->cause = AIS_TIME_GIL;
        sighting->object = "GIL";
        sighting->holder_tid = holder == task->inner_tid ? 0 : holder;
        return true;
    }
    python_take_stack(subject, task, false);

    enum cpython_role role = python_role_at(python, 0);

    if (role != ROLE_CONDITION && role != ROLE_JOIN)
        return python->stack.count && sight_lock(subject, futex, sighting);
    sighting->cause = AIS_TIME_THREAD;
    sighting->object = "Python condition";
    if (role == ROLE_JOIN)
        sight_join(subject, sighting);
    return true;
}
