#include "async/completions.h"

#include "publish/files.h"

static COLD void count_spliced_source(struct writer *writer, const struct request *request,
                                      struct outcome outcome)
{
    outcome.file = request->source;
    outcome.kind = request->other_kind;
    outcome.op = RPROF_OP_READ;
    cells_count_slowly(writer, &outcome);
}

static uint64_t bytes_of(const struct request *request, int64_t result)
{
    int64_t framing = request->flags & REQUEST_FRAMED ? request->length : 0;

    return request_moves_data(request) && result > framing ? result - framing : 0;
}

static void count(enum rprof_interface interface, const struct request *request, int64_t result,
                  uint64_t now_ns, bool is_last)
{
    if (request->op == RPROF_OP_NONE)
        return;

    struct outcome outcome = {
        .file = request->file,
        .op = request->op,
        .interface = interface,
        .error = result < 0 ? (uint16_t)-result : 0,
        .kind = request->kind,
        .sequential = request->flags & REQUEST_SEQUENTIAL,
        .unaligned = request->flags & REQUEST_UNALIGNED,
        .bytes = bytes_of(request, result),
        .time_ns = clock_between(request->start_ns, now_ns),
    };
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if ((request->flags & REQUEST_ESTIMATED) && request_moves_data(request))
        file_add_flags(request->file, RPROF_FILE_ESTIMATED);
    if (request->flags & REQUEST_SPLICE)
        count_spliced_source(writer, request, outcome);
    cells_count(writer, outcome);
    if (likely(tally)) {
        tally->completed++;
        tally->errors += outcome.error != 0;
        tally->bytes += outcome.bytes;
        tally->unfinished -= is_last && request_is_on_storage(request);
        tally->latency_ns += outcome.time_ns;
        tally->latency[rprof_bucket(outcome.time_ns, RPROF_LATENCY_BUCKETS)]++;
    }
    tally_leave(writer);
}

void completion_count(enum rprof_interface interface, const struct request *request, int64_t result,
                      uint64_t now_ns)
{
    count(interface, request, result, now_ns, false);
}

void completion_finish(struct queue *queue, struct request *request, int64_t result,
                       uint64_t now_ns)
{
    count(queue->interface, request, result, now_ns, true);
    if (request_is_on_storage(request))
        queue->latest_file = request->file;
    queue_retire(queue, request);
}

void run_count_singly(struct writer *writer, struct run run, enum rprof_interface interface,
                      uint64_t time_ns)
{
    for (uint32_t i = 0; i < run.count; i++)
        cells_count(writer, (struct outcome){
                                .file = run.file,
                                .op = run.op,
                                .interface = interface,
                                .kind = run.kind,
                                .sequential = i < run.sequential,
                                .unaligned = i < run.unaligned,
                                .bytes = run.bytes,
                                .time_ns = time_ns,
                            });
}
