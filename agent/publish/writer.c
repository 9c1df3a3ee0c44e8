#include "publish/writer.h"

#include <signal.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "publish/scratch.h"

enum {
    DEEPEST_NESTING = 4,
};

static struct writer *writers;

struct writer *writer_first(void)
{
    return rprof_acquire(&writers);
}

void writer_forget_all(void)
{
    writers = NULL;
}

static struct writer *make_writer(const struct writer *outer)
{
    struct rprof_chunk *chunk =
        segment_chunk(RPROF_WRITERS, 0, sizeof(struct rprof_writer), 1, NEED_SUMMARY);
    struct writer *writer = chunk ? scratch_take(sizeof(*writer)) : NULL;

    if (!writer)
        return NULL;
    writer->slot = chunk_record(chunk, 0);
    writer->slot->image = rprof_load(&segment.process->image);
    writer->slot->state = outer ? RPROF_WRITER_NESTED : RPROF_WRITER_FREE;
    writer->slot->outer = outer ? segment_ref(outer->slot) : 0;
    rprof_release(&chunk->count, 1);

    writer->in_use = true;
    writer->next = writer_first();
    while (!__atomic_compare_exchange_n(&writers, &writer->next, writer, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE))
        continue;
    return writer;
}

struct writer *writer_claim(uint32_t tid, uint64_t now_ns)
{
    struct writer *writer = writer_first();

    while (writer && (rprof_load(&writer->in_use) ||
                      __atomic_exchange_n(&writer->in_use, true, __ATOMIC_ACQUIRE)))
        writer = writer->next;
    if (!writer && !(writer = make_writer(NULL)))
        return NULL;
    rprof_store(&writer->slot->tid, tid);
    rprof_store(&writer->slot->threads, writer->slot->threads + 1);
    rprof_store(&writer->slot->since_ns, now_ns);
    rprof_release(&writer->slot->state, RPROF_WRITER_ACTIVE);
    return writer;
}

static uint32_t stride_of(const void *record)
{
    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        if ((uintptr_t)record - (uintptr_t)chunk < chunk->bytes)
            return chunk->stride;
    }
    return 0;
}

/* Takes back the update that a signal handler interrupted and never returned to. */
static void roll_back(struct writer *writer)
{
    uint32_t *record = writer->updating;

    if (!record || !(*record & 1))
        return;

    const uint32_t __attribute__((may_alias)) *saved = (const uint32_t *)writer->slot->undo;

    for (uint32_t i = 1, words = stride_of(record) / sizeof(*record); i < words; i++)
        rprof_store(&record[i], saved[i]);
    rprof_update_end(record);
}

void writer_slot_vacate(struct rprof_writer *slot, uint64_t now_ns)
{
    rprof_store(&slot->call_start_ns, 0);
    if (slot->state != RPROF_WRITER_ACTIVE)
        return;
    rprof_store(&slot->state, RPROF_WRITER_FREE);
    rprof_release(&slot->earlier_ns, slot->earlier_ns + clock_between(slot->since_ns, now_ns));
}

void writer_release(struct writer *writer, uint64_t now_ns)
{
    struct writer *level = writer;

    do {
        roll_back(level);
        writer_leave(level);
    } while ((level = level->nested));
    writer_slot_vacate(writer->slot, now_ns);
    rprof_release(&writer->in_use, false);
}

/*
 * A handler runs below the frame that it interrupted, or on the signal stack. Any other frame that
 * finds the writer held has been reached by longjmp.
 */
static bool abandoned(const struct writer *writer, uintptr_t frame)
{
    stack_t signal_stack = {.ss_flags = SS_ONSTACK};

    if (frame < writer->held_by)
        return false;
    kernel(SYS_sigaltstack, NULL, &signal_stack);
    return !(signal_stack.ss_flags & SS_ONSTACK) ||
           writer->held_by - (uintptr_t)signal_stack.ss_sp < signal_stack.ss_size;
}

struct writer *writer_enter_nested(struct writer *writer, uintptr_t frame)
{
    for (unsigned depth = 0; writer->held_by && !abandoned(writer, frame); depth++) {
        if (depth == DEEPEST_NESTING ||
            (!writer->nested && !(writer->nested = make_writer(writer))))
            return NULL;
        writer = writer->nested;
    }
    writer->held_by = frame;
    signal_fence();
    roll_back(writer);
    return writer;
}

void *writer_make_part(struct writer *writer, enum writer_part part, size_t bytes)
{
    return writer->parts[part] = scratch_take(bytes);
}
