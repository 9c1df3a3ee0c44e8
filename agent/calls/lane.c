#include "calls/lane.h"

#include "calls/claim.h"

enum {
    CROWD_CALLS = 256, /* in one lease */
    CROWDED_LEASE_NS = 4 * 1000 * 1000,
};

/* When the general way must next check a descriptor or take a stack. */
static uint64_t next_check_ns(void)
{
    uint64_t stack_due_ns = this_waits.stack_due_ns[RPROF_KIND_FILE];

    return stack_due_ns < this_io.verify_due_ns ? stack_due_ns : this_io.verify_due_ns;
}

static bool returns_by_jump(void)
{
    static enum {
        UNASKED,
        NO,
        YES
    } answer;

    if (unlikely(rprof_load(&answer) == UNASKED))
        rprof_store(&answer, return_by_jump_pays() ? YES : NO);
    return rprof_load(&answer) == YES;
}

void io_before_thread(void)
{
    returns_by_jump();
}

static void put_off(uint64_t *due_ns, uint64_t until_ns)
{
    if (*due_ns < until_ns)
        *due_ns = until_ns;
}

/* When calls come this fast, a stack taken in advance is unlikely to be that of one that hangs. */
static void delay_checks(const struct lane *lane, const struct rprof_cell *cell, uint64_t now_ns)
{
    if (lane->cell == cell && (uint16_t)(cell->ops - lane->earlier_ops) >= CROWD_CALLS) {
        put_off(&this_io.verify_due_ns, now_ns + CROWDED_LEASE_NS);
        put_off(&this_waits.stack_due_ns[RPROF_KIND_FILE], now_ns + 2 * CROWDED_LEASE_NS);
    }
}

static void open_lane(struct writer *writer, struct io_part *part, const struct io_call *call,
                      struct rprof_cell *cell)
{
    const struct descriptor *entry = call->descriptor;
    struct lane *lane = lane_of(part->lanes, call->op, entry->fd);
    uint64_t stamp = descriptor_stamp(entry);
    struct clock_lease lease;

    if (stamp != call->stamp || !stamp_is_settled(stamp))
        return;
    delay_checks(lane, cell, call->start_ns);
    if (!clock_lease_take(&lease, next_check_ns()))
        return;
    /* The lease comes last, since a signal handler may jump out at any moment. */
    lane->lease.cycles = 0;
    signal_fence();
    *lane = (struct lane){
        .fd = entry->fd,
        .returns_by_jump = returns_by_jump(),
        .earlier_ops = (uint16_t)cell->ops,
        .entry = entry,
        .stamp = stamp,
        .source = {descriptor_generation, call->file},
        .slot = writer->slot,
        .writer = writer,
        .cell = cell,
        .histogram = segment_at(cell->histogram),
        .stream = stream_of(part, entry),
        .stream_origin = stream_word(entry->serial, 0),
    };
    signal_fence();
    lane->lease = lease;
    this_io.lanes = part->lanes;
}

static void prepare(const struct io_call *call)
{
    struct writer *writer = this_thread.writer;
    const struct descriptor *entry = call->descriptor;

    if (this_io.call || !writer || writer->held_by || !entry || !entry->inode ||
        entry->kind != RPROF_KIND_FILE || entry->cursor->position == OFFSET_UNKNOWN ||
        next_check_ns() <= call->start_ns || rprof_load(&code_is_claimed))
        return;

    struct outcome wanted = {.file = call->file, .op = call->op, .interface = RPROF_VIA_POSIX};
    struct rprof_cell *cell = writer->recent_cells[cell_cache_slot(call->file, call->op)];

    if (!cell || !cell->histogram || !cell_is_for(cell, &wanted))
        return;
    writer_enter(writer);
    if (io_part(writer))
        open_lane(writer, io_part(writer), call, cell);
    writer_leave(writer);
}

ssize_t lane_prepare(struct io_call *call, ssize_t result, size_t length, int64_t offset)
{
    if (timing_stop(call)) {
        transfer_conclude(call, result, length, offset);
        prepare(call);
    }
    return result;
}

ssize_t lane_leave(const struct lane_call *call, uint64_t stamp, enum rprof_op op, ssize_t result)
{
    if (!agent_active() || call->source.generation != descriptor_generation)
        return result;

    struct io_call general = {
        .generation = call->source.generation,
        .file = call->source.file,
        .op = op,
        .kind = RPROF_KIND_FILE,
        .descriptor = descriptor_known(call->fd),
        .stamp = stamp,
        .fd = call->fd,
        .start_ns = call->start_ns,
    };

    return transfer_finish(&general, result, call->length, call->offset);
}
