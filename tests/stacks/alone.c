#include "alone.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform/kernel.h"
#include "python/python.h"
#include "thread/thread.h"

static const uint64_t epoch = 1;

const uint64_t *agent_epoch = &epoch;
__thread struct thread this_thread;
const struct hooks hooks = {.interpreter = &python_ops};

const char *agent_setting(const char *name)
{
    return getenv(name);
}

struct writer *alone_writer(void)
{
    if (this_thread.writer)
        return this_thread.writer;
    if (!segment.header) {
        int fd = memfd_create("segment", MFD_CLOEXEC);

        if (fd < 0 || segment_create(fd, RPROF_DEFAULT_CAP, "/nonexistent") != 0)
            abort();
        close(fd);
        unwind_process_starts(false);
    }
    this_thread.tid = kernel(SYS_gettid);
    this_thread.writer = writer_enter(writer_claim(this_thread.tid, 0));
    return this_thread.writer;
}

const char *alone_origin(struct frame frame)
{
    const struct rprof_origin *origin = frame.origin ? segment_at(frame.origin) : NULL;

    return origin ? segment_at(origin->path ? origin->path : origin->name) : "";
}
