/*
 * Memory ordering for the segment, and the seqlock with an undo entry.
 *
 * A seqlocked record starts with a 32-bit sequence and has one writer. That writer can be
 * preempted, stopped or killed in mid-update, and a reader must not wait for it. So it first saves
 * the record in its undo entry:
 *
 *     writer                           reader
 *     undo = record                    before = sequence                 (acquire)
 *     sequence += 1      (release)     copy = odd(before) ? undo : record
 *     fence              (release)     fence                             (acquire)
 *     change the record                retry unless sequence == before
 *     sequence += 1      (release)
 *     fence              (release)
 *
 * A reader that sees an odd sequence sees the whole undo entry, by the first release. If it copies
 * any word that was stored after one of the fences, its own fence makes it see the sequence stored
 * before that fence, and it retries: the first fence guards the record, and the second guards the
 * undo entry against the writer's next update. A retry therefore means that the writer has moved
 * on, never that the reader waits for it.
 *
 * The records are plain structs, so that any language can read them; the __atomic built-ins apply
 * C11's memory model to their fields.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define rprof_load(field) __atomic_load_n(field, __ATOMIC_RELAXED)
#define rprof_acquire(field) __atomic_load_n(field, __ATOMIC_ACQUIRE)
#define rprof_store(field, value) __atomic_store_n(field, value, __ATOMIC_RELAXED)
#define rprof_release(field, value) __atomic_store_n(field, value, __ATOMIC_RELEASE)
/* For a counter with several writers. */
#define rprof_add_shared(field, value) __atomic_fetch_add(field, value, __ATOMIC_RELAXED)

/* For a counter with one writer, which needs no locked instruction. */
static inline void rprof_add(uint64_t *counter, uint64_t amount)
{
    rprof_store(counter, rprof_load(counter) + amount);
}

typedef uint64_t __attribute__((may_alias)) rprof_word;

static inline void rprof_copy_words(void *to, const void *from, size_t bytes)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < bytes / sizeof(rprof_word); i++)
        rprof_store((rprof_word *)to + i, rprof_load((const rprof_word *)from + i));
}

/* `sequence` is the first field of a record of `bytes` bytes. */
static inline void rprof_update_begin(uint32_t *sequence, size_t bytes, uint64_t *undo)
{
    __builtin_memcpy(undo, sequence, bytes); /* may be torn: who reads it meanwhile retries */
    rprof_release(sequence, rprof_load(sequence) + 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static inline void rprof_update_end(uint32_t *sequence)
{
    rprof_release(sequence, rprof_load(sequence) + 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

/* Copies the record's last committed value, or returns false if its writer moved on meanwhile. */
static inline bool rprof_try_read(void *copy, const uint32_t *sequence, size_t bytes,
                                  const uint64_t *undo)
{
    uint32_t before = rprof_acquire(sequence);

    rprof_copy_words(copy, before & 1 ? (const void *)undo : sequence, bytes);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return rprof_load(sequence) == before;
}
