#include "io/transfer.h"

#include <errno.h>

#include "publish/files.h"

void io_note_pattern(struct writer *writer, struct descriptor *descriptor, int64_t offset,
                     uint64_t length, struct outcome *outcome)
{
    if (descriptor)
        transfer_pattern(writer, descriptor, offset, length, outcome);
}

/* A file that was never examined shows its size by a short read. */
static void note_size(const struct descriptor *entry, int64_t offset, ssize_t result)
{
    uint64_t end = offset == AT_POSITION ? entry->cursor->position : (uint64_t)(offset + result);

    file_describe(entry->file, entry->kind, entry->device, end);
}

void transfer_count(const struct io_call *call, ssize_t result, size_t length, int64_t offset)
{
    struct descriptor *entry = call->descriptor;
    struct writer *writer = agent_writer();
    struct outcome outcome = {
        .file = call->file,
        .op = call->op,
        .interface = call->interface,
        .error = result < 0 ? (uint16_t)errno : 0,
        .kind = call->kind,
        .bytes = result < 0 ? 0 : (uint64_t)result,
        .time_ns = call->time_ns,
    };

    if (entry && result >= 0)
        transfer_pattern(writer, entry, offset, length == AS_MOVED ? outcome.bytes : length,
                         &outcome);
    cells_count(writer, outcome);
    io_leave(writer);
    if (entry && !entry->inode && call->op == RPROF_OP_READ && result > 0 &&
        (size_t)result < length)
        note_size(entry, offset, result);
}

/* Only a file that was assumed to be regular has no inode, and a failure casts doubt on that. */
static void examine(struct io_call *call)
{
    struct descriptor *entry = descriptor_verify(call->descriptor, call->start_ns);

    call->descriptor = entry;
    if (entry)
        call->kind = entry->kind;
}

ssize_t transfer_conclude(struct io_call *call, ssize_t result, size_t length, int64_t offset)
{
    if (claim_covers(call) || (offset != AT_POSITION && claim_covers_code(call->caller))) {
        this_io.claimed.ops++;
        this_io.claimed.bytes += result < 0 ? 0 : (uint64_t)result;
        return result;
    }
    if (unlikely(result < 0) && call->descriptor && !call->descriptor->inode)
        examine(call);
    transfer_count(call, result, length, offset);
    timing_report_wait(call);
    return result;
}

ssize_t transfer_finish(struct io_call *call, ssize_t result, size_t length, int64_t offset)
{
    return timing_stop(call) ? transfer_conclude(call, result, length, offset) : result;
}
