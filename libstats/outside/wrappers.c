#include "outside/wrappers.h"

#include "rprof/seqlock.h"

struct question {
    uint32_t tid;
    struct wrapped_thread *thread;
};

static enum ais_status read_writer(const char *base, size_t bytes, void *context)
{
    const struct question *question = context;
    struct wrapped_thread *thread = question->thread;
    const struct rprof_writer *writer = (const void *)(base + thread->writer);

    if (thread->writer + sizeof(*writer) > bytes || rprof_load(&writer->tid) != question->tid ||
        rprof_load(&writer->state) != RPROF_WRITER_ACTIVE)
        return AIS_NOT_FOUND;
    thread->is_in_call = rprof_load(&writer->call_start_ns);
    thread->cpu_ns = rprof_load(&writer->cpu_ns);
    return AIS_OK;
}

void wrappers_read(struct wrappers *wrappers, int inner_tid, struct wrapped_thread *thread)
{
    struct question question = {(uint32_t)inner_tid, thread};
    struct rprof_writer writer;

    if (thread->writer && segment_read_live(wrappers->segment, read_writer, &question) == AIS_OK)
        return;
    *thread = (struct wrapped_thread){0};
    if (!wrappers->writers &&
        snapshot_take_only(wrappers->segment, RPROF_WRITERS, &wrappers->writers) != AIS_OK)
        return;
    for (struct cursor at = {0};
         snapshot_next(wrappers->writers, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        if (writer.state == RPROF_WRITER_ACTIVE && writer.tid == question.tid)
            *thread = (struct wrapped_thread){at.ref, writer.call_start_ns, writer.cpu_ns};
    }
}

void wrappers_end_look(struct wrappers *wrappers)
{
    snapshot_free(wrappers->writers);
    wrappers->writers = NULL;
}
