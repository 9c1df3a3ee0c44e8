/* AMD's hipFile. */
#include "calls/call.h"
#include "gpu/storage/calls.h"
#include "intercept/binding.h"

EXPORT struct file_status hipFileHandleRegister(void **handle, struct file_description *file)
{
    return storage_register_handle(RPROF_HIPFILE, BOUND(hipFileHandleRegister), handle, file);
}

EXPORT void hipFileHandleDeregister(void *handle)
{
    storage_deregister_handle(BOUND(hipFileHandleDeregister), handle);
}

EXPORT struct file_status hipFileBufRegister(const void *base, size_t bytes, int flags)
{
    return storage_register_buffer(RPROF_HIPFILE, BOUND(hipFileBufRegister), base, bytes, flags);
}

EXPORT ssize_t hipFileRead(void *handle, void *base, size_t bytes, off_t file_offset,
                           off_t buffer_offset)
{
    struct transfer transfer = {RPROF_HIPFILE, RPROF_OP_READ, handle,       base,
                                bytes,         file_offset,   buffer_offset};

    return storage_transfer(BOUND(hipFileRead), transfer, CALLER);
}

EXPORT struct file_status hipFileReadAsync(void *handle, void *base, size_t *bytes,
                                           off_t *file_offset, off_t *buffer_offset,
                                           ssize_t *result, void *stream)
{
    return storage_enqueue(BOUND(hipFileReadAsync),
                           (struct transfer){RPROF_HIPFILE, RPROF_OP_READ, handle, base},
                           (struct deferred){bytes, file_offset, buffer_offset, result}, stream);
}

EXPORT ssize_t hipFileWrite(void *handle, void *base, size_t bytes, off_t file_offset,
                            off_t buffer_offset)
{
    struct transfer transfer = {RPROF_HIPFILE, RPROF_OP_WRITE, handle,       base,
                                bytes,         file_offset,    buffer_offset};

    return storage_transfer(BOUND(hipFileWrite), transfer, CALLER);
}

EXPORT struct file_status hipFileWriteAsync(void *handle, void *base, size_t *bytes,
                                            off_t *file_offset, off_t *buffer_offset,
                                            ssize_t *result, void *stream)
{
    return storage_enqueue(BOUND(hipFileWriteAsync),
                           (struct transfer){RPROF_HIPFILE, RPROF_OP_WRITE, handle, base},
                           (struct deferred){bytes, file_offset, buffer_offset, result}, stream);
}

EXPORT struct file_status hipFileBatchIOSubmit(void *batch, unsigned count,
                                               struct file_request *requests, unsigned flags)
{
    return storage_submit(RPROF_HIPFILE, BOUND(hipFileBatchIOSubmit), batch, count, requests,
                          flags);
}

EXPORT struct file_status hipFileBatchIOGetStatus(void *batch, unsigned least, unsigned *count,
                                                  struct file_event *events,
                                                  struct timespec *timeout)
{
    return storage_reap(RPROF_HIPFILE, BOUND(hipFileBatchIOGetStatus), batch, least, count, events,
                        timeout, CALLER);
}

EXPORT void hipFileBatchIODestroy(void *batch)
{
    storage_destroy_batch(BOUND(hipFileBatchIODestroy), batch);
}
