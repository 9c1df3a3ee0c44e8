/*
 * What a futex is part of, and who holds that. libc's locks are known by their contents, since a
 * stripped program has no names; most keep the id of the thread that holds them.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>

#include "outside/python.h"
#include "outside/subject.h"
#include "symbols/unwinding.h"

enum {
    LOCK_PI2 = 13,
    LARGEST_TID = 1 << 22,
    NAMED_FRAMES = 5, /* from the futex out to the function that the program called */

    /* glibc's own values. */
    MUTEX_CONTENDED = 2,
    MUTEX_KINDS = 0x3ff,
    MUTEX_ROBUST = 16,
    RWLOCK_WRITER_HOLDS = 3, /* in `__readers`; and with waiters, in both futexes */

    MUSL_MUTEX_SHARED = 128,
    MUSL_JOINABLE = 2,
};

struct futex {
    uint64_t address;
    unsigned command;
    uint32_t value;
};

/* A binary's variables follow its code. */
static const char *variable_at(const struct subject *subject, uint64_t address)
{
    const struct code_region *regions = subject->code.regions;
    uint32_t below = 0;

    for (uint32_t i = 0; i < subject->code.count; i++) {
        if (regions[i].start < address && (!below || regions[i].start >= regions[below - 1].start))
            below = i + 1;
    }

    struct mapped_code code = code_map_code(&subject->code, below);

    return symbolizer_variable(subject->symbolizer, subject->profile, subject->code.pid, &code,
                               address);
}

static void name_object(const struct subject *subject, struct sighting *sighting,
                        enum ais_time_cause cause, const char *sort, uint64_t address)
{
    const char *variable = subject->symbolizer ? variable_at(subject, address) : NULL;

    sighting->cause = cause;
    sighting->object = variable ? profile_format(subject->profile, "%s %s", sort, variable)
                                : profile_format(subject->profile, "%s 0x%" PRIx64, sort, address);
}

static bool sight_mutex(const struct subject *subject, struct futex futex,
                        struct sighting *sighting)
{
    struct __pthread_mutex_s mutex = {0};

    subject_read(subject, futex.address, &mutex, sizeof(mutex));

    bool inherits_priority = futex.command == FUTEX_LOCK_PI || futex.command == LOCK_PI2;
    bool is_held = mutex.__owner > 0 && mutex.__owner <= LARGEST_TID && mutex.__nusers &&
                   !(mutex.__kind & ~MUTEX_KINDS);
    bool is_robust = mutex.__kind & MUTEX_ROBUST && futex.value == (FUTEX_WAITERS | mutex.__owner);
    bool is_plain = futex.value == MUTEX_CONTENDED && mutex.__lock == MUTEX_CONTENDED &&
                    !mutex.__list.__next && (futex.command == FUTEX_WAIT || sighting->timed);

    if (!inherits_priority && !(is_held && (is_robust || is_plain)))
        return false;
    name_object(subject, sighting, AIS_TIME_LOCK, "mutex", futex.address);
    sighting->holder_tid = inherits_priority ? mutex.__lock & FUTEX_TID_MASK : mutex.__owner;
    return true;
}

/* `offset` is that of the futex in the lock: readers and writers wait on different ones. */
static bool sight_rwlock(const struct subject *subject, struct futex futex, size_t offset,
                         struct sighting *sighting)
{
    struct __pthread_rwlock_arch_t lock = {0};

    if (futex.value != RWLOCK_WRITER_HOLDS)
        return false;
    subject_read(subject, futex.address - offset, &lock, sizeof(lock));
    if ((lock.__readers & RWLOCK_WRITER_HOLDS) != RWLOCK_WRITER_HOLDS ||
        !(lock.__wrphase_futex & lock.__writers_futex & 1) || lock.__pad3 || lock.__pad4 ||
        lock.__cur_writer <= 0 || lock.__cur_writer > LARGEST_TID ||
        (sighting->local && !subject_task(subject, lock.__cur_writer)))
        return false;
    name_object(subject, sighting, AIS_TIME_LOCK, "rwlock", futex.address - offset);
    sighting->holder_tid = lock.__cur_writer;
    return true;
}

/* musl's has its kind, then the futex, then a count of waiters. A plain one keeps no holder. */
static bool sight_musl_mutex(const struct subject *subject, struct futex futex,
                             struct sighting *sighting)
{
    struct {
        uint32_t kind, lock, waiters;
    } mutex = {0};
    uint64_t address = futex.address - sizeof(mutex.kind);
    int owner = (int)(futex.value & FUTEX_TID_MASK);

    if (futex.command != FUTEX_WAIT || !(futex.value & FUTEX_WAITERS))
        return false;
    subject_read(subject, address, &mutex, sizeof(mutex));

    bool is_plain = !(mutex.kind & ~MUSL_MUTEX_SHARED);

    if (mutex.kind > UINT8_MAX || mutex.waiters - 1 >= LARGEST_TID ||
        (is_plain ? owner != EBUSY : !subject_task(subject, owner)))
        return false;
    name_object(subject, sighting, AIS_TIME_LOCK, "mutex", address);
    sighting->holder_tid = is_plain ? 0 : owner;
    return true;
}

/* One that has just begun is not in the list yet. */
static bool is_a_thread(const struct subject *subject, int tid)
{
    struct task task;

    return tid > 0 && (subject_task(subject, tid) || task_read(subject->pid, tid, &task));
}

/* glibc's join waits on the word that holds the thread's id, and musl's on one just after it. */
static bool sight_join(const struct subject *subject, struct futex futex, struct sighting *sighting)
{
    enum {
        SEARCHED_WORDS = 256,
    };
    uint64_t words[SEARCHED_WORDS] = {0}, start = (futex.address & -8) - sizeof(words) / 2;
    bool in_a_thread = false, is_musls = sighting->local && futex.value == MUSL_JOINABLE;
    int tid = (int)(is_musls ? subject_word(subject, futex.address - 8) : futex.value);

    if (sighting->local != is_musls || !is_a_thread(subject, tid))
        return false;
    /* Any futex may hold such a number, but a thread's descriptor points into itself. */
    subject_read(subject, start, words, sizeof(words));
    for (size_t i = 0; i < SEARCHED_WORDS; i++)
        in_a_thread |= words[i] == start + i * sizeof(*words);
    if (!in_a_thread)
        return false;
    sighting->object = profile_format(subject->profile, "thread %d", tid);
    sighting->holder_tid = tid;
    sighting->local = true;
    return true;
}

/* The rest have no holder, and only the functions on the stack tell them apart. */
static void sight_by_function(struct subject *subject, struct futex futex,
                              const struct raw_stack *stack, struct sighting *sighting)
{
    static const struct {
        const char *part;
        enum ais_time_cause cause;
        const char *sort;
    } functions[] = {
        {"pthread_cond_", AIS_TIME_THREAD, "condition"},
        {"pthread_barrier_", AIS_TIME_THREAD, "barrier"},
        {"sem_wait", AIS_TIME_THREAD, "semaphore"},
        {"pthread_rwlock_", AIS_TIME_LOCK, "rwlock"},
        {"lll_lock_wait", AIS_TIME_LOCK, "mutex"},
    };
    ais_id named = 0;

    for (size_t i = stack->count < NAMED_FRAMES ? stack->count : NAMED_FRAMES; i-- > 0;)
        named = subject_push(subject, subject->profile, named, &stack->frames[i],
                             code_map_find(&subject->code, stack->frames[i].address));
    for (const struct ais_frame *frame;
         (frame = ais_profile_row(subject->profile, AIS_FRAMES, named)); named = frame->caller) {
        const struct ais_function *function = location_function(subject->profile, frame->location);

        for (size_t i = 0; function && i < sizeof(functions) / sizeof(*functions); i++) {
            if (strstr(function->name, functions[i].part)) {
                name_object(subject, sighting, functions[i].cause, functions[i].sort,
                            futex.address);
                return;
            }
        }
    }
    name_object(subject, sighting, AIS_TIME_THREAD, "futex", futex.address);
}

void sight_futex(struct subject *subject, const struct task *task, const struct raw_stack *stack,
                 struct sighting *sighting)
{
    const struct task_call *call = &sighting->call;
    struct futex futex = {call->arguments[0], call->arguments[1] & FUTEX_CMD_MASK,
                          (uint32_t)call->arguments[2]};

    sighting->local = call->arguments[1] & FUTEX_PRIVATE_FLAG;
    sighting->timed = call->arguments[3];
    if (subject->symbolizer && python_sight_futex(subject, task, futex.address, sighting))
        return;
    if (!sight_mutex(subject, futex, sighting) && !sight_musl_mutex(subject, futex, sighting) &&
        !sight_join(subject, futex, sighting) &&
        !sight_rwlock(subject, futex, offsetof(struct __pthread_rwlock_arch_t, __writers_futex),
                      sighting) &&
        !sight_rwlock(subject, futex, offsetof(struct __pthread_rwlock_arch_t, __wrphase_futex),
                      sighting))
        sight_by_function(subject, futex, stack, sighting);
}
