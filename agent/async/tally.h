/*
 * A writer's record of the queues of one interface. Its counters stand alone and have one writer,
 * so plain additions will do. Needs agent_active(), keeps errno, and is safe in a signal handler.
 */
#pragma once

#include "publish/cells.h"
#include "rprof/async.h"
#include "thread/thread.h"

struct tallies {
    struct rprof_queue *of[RPROF_VIA_POSIX_AIO - RPROF_VIA_IO_URING + 1];
};

struct rprof_queue *tally_make(struct writer *writer, enum rprof_interface interface);

/* `writer` is held, or NULL. NULL if there is no room. */
ALWAYS_INLINE struct rprof_queue *tally_of(struct writer *writer, enum rprof_interface interface)
{
    if (unlikely(!writer))
        return NULL;

    const struct tallies *tallies = writer->parts[PART_ASYNC];
    struct rprof_queue *tally =
        likely(tallies) ? tallies->of[interface - RPROF_VIA_IO_URING] : NULL;

    return likely(tally) ? tally : tally_make(writer, interface);
}

/* The cell of successful calls that the writer last used for these, or NULL. */
ALWAYS_INLINE struct rprof_cell *recent_cell(const struct writer *writer, rprof_ref file,
                                             unsigned op, unsigned interface)
{
    struct rprof_cell *cell =
        likely(writer) ? writer->recent_cells[cell_cache_slot(file, op)] : NULL;

    /* As cell_is_for(), whose outcome would be stored by bytes and stall the load of a word. */
    return likely(cell && !((cell->file ^ file) | (cell->op ^ op) | (cell->interface ^ interface) |
                            cell->error))
               ? cell
               : NULL;
}

ALWAYS_INLINE void tally_leave(struct writer *writer)
{
    if (likely(writer))
        writer_leave(writer);
}

/* The rest takes a writer itself. */

void tally_queue(enum rprof_interface interface, uint64_t entries);

/* Requests that only the kernel counted. */
void tally_unobserved(enum rprof_interface interface, uint64_t count);

/* Requests on storage whose completions are counted by other means than matching. */
void tally_written_off(enum rprof_interface interface, uint64_t on_storage);
