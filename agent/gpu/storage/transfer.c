/* Synchronous reads and writes. The path that one took shows in the calls made beneath it. */
#include "calls/call.h"
#include "gpu/storage/ioctl.h"
#include "gpu/storage/request.h"

__thread struct attempts fast_path_attempts;

/* -1 comes with errno. Other failures are a code of the library's, or one of HIP's, negated. */
static int error_of(ssize_t result)
{
    if (result >= 0)
        return 0;
    if (result == -1 && errno)
        return errno;
    return result < -FILE_ERROR_BASE && result >= -UINT16_MAX ? (int)-result : EIO;
}

/* With P2PDMA, cuFile's pread reaches device memory, and looks just like one that does not. */
static enum rprof_gpu_path path_of(const struct storage_request *request, bool made_posix_call,
                                   bool asked_driver)
{
    if (!made_posix_call)
        return asked_driver ? RPROF_PATH_FAST : RPROF_PATH_UNKNOWN;
    if (request->traits.pread_may_be_direct && request->traits.file_system_fits &&
        !request->placement.on_host && !asked_driver)
        return RPROF_PATH_UNKNOWN;
    return RPROF_PATH_FALLBACK;
}

ssize_t storage_transfer(transfer_call *real, struct transfer transfer, uintptr_t caller)
{
    struct storage_request request;
    struct io_call call;

    if (!real)
        return -FILE_DRIVER_NOT_INITIALIZED;
    if (library_forwards(transfer.library))
        return real(transfer.handle, transfer.base, transfer.bytes, transfer.file_offset,
                    transfer.buffer_offset);

    bool measured = request_begin(&request, transfer, real);
    struct attempts before = fast_path_attempts;

    io_call_begin_on(&call, transfer.op, RPROF_VIA_GPU_DIRECT, measured ? request.traits.fd : -1,
                     caller);
    io_claim_begin(&call);

    ssize_t result = real(transfer.handle, transfer.base, transfer.bytes, transfer.file_offset,
                          transfer.buffer_offset);
    struct io_claimed claimed = io_claim_end(&call);
    struct attempts after = fast_path_attempts;

    if (!io_call_end(&call) || !measured)
        return result;
    request.start_ns = call.start_ns;
    request_end(&request, (struct storage_result){
                              .interface = RPROF_VIA_GPU_DIRECT,
                              .path = path_of(&request, claimed.ops, after.made != before.made),
                              .fast_path_failed = after.failed != before.failed,
                              .error = error_of(result),
                              .bytes = result,
                              .end_ns = call.start_ns + call.time_ns,
                          });
    return result;
}
