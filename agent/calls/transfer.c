#include "calls/transfer.h"

#include <errno.h>

#include "calls/claim.h"
#include "publish/files.h"
#include "publish/gaps.h"

static struct gap raced = {
    .id = "descriptor-raced",
    .message = "A descriptor was replaced, or closed and reopened, while another thread was using "
               "it. Only the kernel knows which file those calls reached, so this many bytes may "
               "be listed under the wrong one. Hold a lock around both to have them exact.",
};

uint64_t *stream_of(struct io_part *part, const struct descriptor *entry)
{
    uint64_t *stream = &part->streams[(unsigned)entry->fd % IO_STREAMS];

    if (*stream >> 48 != stream_word(entry->serial, 0) >> 48)
        *stream = stream_word(entry->serial, 0);
    return stream;
}

void io_note_pattern(struct writer *writer, struct descriptor *descriptor, int64_t offset,
                     uint64_t length, struct outcome *outcome)
{
    uint64_t start = (uint64_t)offset;

    if (!descriptor || !kind_is_storage(descriptor->kind))
        return;
    if (offset == AT_POSITION) {
        struct cursor *cursor = rprof_load(&descriptor->cursor);

        if (rprof_load(&cursor->position) == OFFSET_UNKNOWN)
            return;
        start = cursor_advance(cursor, outcome);
    } else if (io_part(writer)) {
        uint64_t *stream = stream_of(io_part(writer), descriptor);

        outcome->sequential = *stream == stream_word(descriptor->serial, start);
        *stream = stream_word(descriptor->serial, start + outcome->bytes);
    }
    outcome->unaligned = outcome->bytes && (start | length) % RPROF_ALIGNMENT;
    outcome->has_offset = true;
    outcome->offset = start;
}

/* A file that was never examined shows its size by a short read. */
static void note_size(const struct descriptor *entry, int64_t offset, ssize_t result)
{
    uint64_t end = offset == AT_POSITION ? entry->cursor->position : (uint64_t)(offset + result);

    file_describe(entry->file, entry->kind, entry->device, end);
}

static bool may_have_changed(const struct io_call *call)
{
    return !call->descriptor || descriptor_stamp(call->descriptor) != call->stamp ||
           !stamp_is_settled(call->stamp);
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

    if (result >= 0)
        io_note_pattern(writer, entry, offset, length == AS_MOVED ? outcome.bytes : length,
                        &outcome);
    cells_count(writer, outcome);
    io_leave(writer);
    if (entry && !entry->inode && call->op == RPROF_OP_READ && result > 0 &&
        (size_t)result < length)
        note_size(entry, offset, result);
    if (unlikely(may_have_changed(call)) && result > 0 &&
        descriptor_is_in_doubt(call->fd, call->stamp, call->file))
        gap_add(&raced, (uint64_t)result);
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
