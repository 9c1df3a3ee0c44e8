#include "async/tally.h"

#include "publish/gaps.h"

static struct gap no_tally_gap = {
    .id = "queue-figures-missing",
    .message = "the segment had no room for batch sizes, depths and latencies of asynchronous "
               "requests; their bytes are counted. Raise --max-size",
};

COLD struct rprof_queue *tally_make(struct writer *writer, enum rprof_interface interface)
{
    struct tallies *tallies = writer_part(writer, PART_ASYNC, sizeof(*tallies));
    struct rprof_queue *tally =
        tallies ? writer_append(writer, RPROF_QUEUES, 0, sizeof(*tally), NEED_SUMMARY) : NULL;

    if (!tally) {
        gap_add(&no_tally_gap, 1);
        return NULL;
    }
    tally->interface = interface;
    writer_publish(writer, RPROF_QUEUES);
    return tallies->of[interface - RPROF_VIA_IO_URING] = tally;
}

void tally_queue(enum rprof_interface interface, uint64_t entries)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (tally) {
        tally->queues++;
        if (entries > tally->entries)
            tally->entries = entries;
    }
    tally_leave(writer);
}

void tally_unobserved(enum rprof_interface interface, uint64_t count)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (tally)
        tally->unobserved += count;
    tally_leave(writer);
}

void tally_written_off(enum rprof_interface interface, uint64_t on_storage)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (tally)
        tally->unfinished -= on_storage;
    tally_leave(writer);
}
