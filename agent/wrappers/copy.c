/* Calls that move data from one descriptor to another inside the kernel. */
#include <fcntl.h>
#include <linux/ioctl.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "calls/transfer.h"
#include "calls/wait.h"
#include "gpu/nvidia.h"
#include "gpu/storage/ioctl.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "wrappers/operations.h"

/* From linux/fs.h, which does not mix with libc's headers everywhere. */
#define CLONE_FILE _IOW(0x94, 9, int)
#define CLONE_RANGE _IOW(0x94, 13, uint64_t[4])
/* In which ROCm sleeps until a GPU signals. */
#define KFD_WAIT_EVENTS _IOWR('K', 0x0c, uint64_t[3])

static struct gap cloned = {
    .id = "cloned-file",
    .message = "Files were cloned (reflinked): they share their blocks, so no bytes were read or "
               "written and none are counted. Use cp --reflink=never to measure a real copy.",
};

static struct copy_end verified(int fd)
{
    struct descriptor *entry = descriptor_find(fd);
    uint64_t now_ns = clock_now();

    if (entry && now_ns >= this_io.verify_due_ns)
        entry = descriptor_verify(entry, now_ns);
    if (!entry)
        return (struct copy_end){.fd = fd, .kind = RPROF_KIND_UNKNOWN};

    uint64_t stamp = descriptor_stamp(entry);

    return (struct copy_end){entry, stamp, entry->file, entry->kind, fd};
}

static void aim(struct io_call *call, enum rprof_op op, struct copy_end end)
{
    call->op = (uint8_t)op;
    call->descriptor = end.entry;
    call->stamp = end.stamp;
    call->fd = end.fd;
    call->file = end.file;
    call->kind = end.kind;
}

void copy_begin(struct copy *copy, int source_fd, int target_fd, uintptr_t caller)
{
    struct io_call *call = &copy->call;

    call->generation = 0;
    if (!agent_active())
        return;
    copy->source = verified(source_fd);
    copy->target = verified(target_fd);
    /* A copy that hangs is most likely waiting for an end that is not a file. */
    if (copy->target.entry && !kind_is_storage(copy->target.kind))
        aim(call, RPROF_OP_WRITE, copy->target);
    else
        aim(call, RPROF_OP_READ, copy->source);
    timing_start(call, call->op, RPROF_VIA_COPY, caller, clock_now());
}

static void count_end(struct io_call *call, ssize_t result, const off_t *offset)
{
    /* Copies ask for more than there is, so the length that they ask for says nothing. */
    transfer_count(call, result, AS_MOVED, offset && result >= 0 ? *offset - result : AT_POSITION);
    timing_report_wait(call);
}

ssize_t copy_finish(struct copy *copy, ssize_t result, const off_t *source_offset,
                    const off_t *target_offset)
{
    struct io_call *call = &copy->call;

    if (!timing_stop(call))
        return result;

    uint64_t time_ns = call->time_ns;

    aim(call, RPROF_OP_READ, copy->source);
    call->time_ns = time_ns / 2;
    count_end(call, result, source_offset);

    aim(call, RPROF_OP_WRITE, copy->target);
    call->start_ns += call->time_ns;
    call->time_ns = time_ns - call->time_ns;
    count_end(call, result, target_offset);
    return result;
}

EXPORT ssize_t copy_file_range(int source_fd, off64_t *source_offset, int target_fd,
                               off64_t *target_offset, size_t size, unsigned flags)
{
    struct copy copy;

    copy_begin(&copy, source_fd, target_fd, CALLER);
    return copy_finish(
        &copy,
        NEXT(copy_file_range)(source_fd, source_offset, target_fd, target_offset, size, flags),
        source_offset, target_offset);
}

EXPORT ssize_t splice(int source_fd, off64_t *source_offset, int target_fd, off64_t *target_offset,
                      size_t size, unsigned flags)
{
    struct copy copy;

    copy_begin(&copy, source_fd, target_fd, CALLER);
    return copy_finish(
        &copy, NEXT(splice)(source_fd, source_offset, target_fd, target_offset, size, flags),
        source_offset, target_offset);
}

EXPORT ssize_t tee(int source_fd, int target_fd, size_t size, unsigned flags)
{
    struct copy copy;

    copy_begin(&copy, source_fd, target_fd, CALLER);
    return copy_finish(&copy, NEXT(tee)(source_fd, target_fd, size, flags), NULL, NULL);
}

EXPORT ssize_t sendfile(int target_fd, int source_fd, off_t *offset, size_t size)
{
    struct copy copy;

    copy_begin(&copy, source_fd, target_fd, CALLER);
    return copy_finish(&copy, NEXT(sendfile)(target_fd, source_fd, offset, size), offset, NULL);
}

EXPORT ssize_t sendfile64(int target_fd, int source_fd, off64_t *offset, size_t size)
{
    struct copy copy;

    copy_begin(&copy, source_fd, target_fd, CALLER);
    return copy_finish(&copy, NEXT(sendfile64)(target_fd, source_fd, offset, size), offset, NULL);
}

/* The end of the pipe decides which way the data goes. */
EXPORT ssize_t vmsplice(int fd, const struct iovec *parts, size_t count, unsigned flags)
{
    bool reads = (kernel(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
    struct io_call call;

    io_call_begin_on(&call, reads ? RPROF_OP_READ : RPROF_OP_WRITE, RPROF_VIA_COPY, fd, CALLER);
    return transfer_finish(&call, NEXT(vmsplice)(fd, parts, count, flags), AS_MOVED, AT_POSITION);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    bool waits = (uint32_t)request == KFD_WAIT_EVENTS;
    struct io_call call;
    va_list rest;

    if (unlikely(waits))
        wait_begin(&call, RPROF_TIME_EVENT, 0, CALLER);
    va_start(rest, request);

    int result = NEXT(ioctl)(fd, request, va_arg(rest, void *));

    va_end(rest);
    if (unlikely(waits))
        wait_end(&call);
    storage_saw_ioctl(request, result);
    if (unlikely(request == NVIDIA_UVM_INITIALIZE) && result == 0)
        nvidia_note_use();
    if (unlikely(request == CLONE_FILE || request == CLONE_RANGE) && result == 0 && agent_active())
        gap_add(&cloned, 1);
    return result;
}
