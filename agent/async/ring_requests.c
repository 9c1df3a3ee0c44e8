/* What a submission entry asks for, and what its completion does to the program's descriptors. */
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "async/peek.h"
#include "async/ring.h"
#include "calls/paths.h"
#include "platform/kernel.h"
#include "publish/files.h"
#include "publish/gaps.h"

static struct gap command_gap = {
    .id = "ring-commands",
    .message = "io_uring passthrough commands and zero-copy receives are not counted in bytes: "
               "only the device's driver knows what they move",
};

/* Newer headers call this field file_index: a slot plus one, 0 for a descriptor. */
static int32_t slot_field(const struct io_uring_sqe *sqe)
{
    return sqe->splice_fd_in;
}

ALWAYS_INLINE uint64_t *find_file(struct ring *ring, const struct io_uring_sqe *sqe,
                                  struct request *request)
{
    return sqe->flags & IOSQE_FIXED_FILE ? request_on_slot(request, ring, sqe->fd)
                                         : request_on_descriptor(request, sqe->fd);
}

ALWAYS_INLINE void describe_transfer(struct ring *ring, const struct io_uring_sqe *sqe,
                                     enum rprof_op op, uint64_t length, struct request *request)
{
    request->op = op;
    request_place(request, find_file(ring, sqe, request), (int64_t)sqe->off, length);
    /* The kernel picks the buffer, and so the length. */
    if (unlikely(sqe->flags & IOSQE_BUFFER_SELECT) && !length)
        request->length = REQUEST_ANY_LENGTH;
}

static void describe_vector(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                            enum rprof_op op, struct request *request)
{
    describe_transfer(ring, sqe, op, fresh ? peek_vector_bytes(sqe->addr, sqe->len) : 0, request);
}

/* A buffer that the kernel picks takes the place of a vector. */
ALWAYS_INLINE void describe_send(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                                 struct request *request)
{
    if (unlikely(sqe->ioprio & URING_SEND_VECTORIZED) && !(sqe->flags & IOSQE_BUFFER_SELECT))
        describe_vector(ring, sqe, fresh, RPROF_OP_WRITE, request);
    else
        describe_transfer(ring, sqe, RPROF_OP_WRITE, sqe->len, request);
}

static void describe_message(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                             enum rprof_op op, struct request *request)
{
    const struct msghdr *message = (const struct msghdr *)sqe->addr;

    describe_transfer(ring, sqe, op, 0, request);
    if (!fresh || !peek_readable(message, sizeof(*message)))
        return;
    if (op == RPROF_OP_READ && (sqe->ioprio & URING_RECV_MULTISHOT)) {
        request->flags |= REQUEST_FRAMED;
        request->length =
            URING_RECVMSG_HEADER_BYTES + message->msg_namelen + message->msg_controllen;
    } else {
        request->length = peek_vector_bytes((uintptr_t)message->msg_iov, message->msg_iovlen);
    }
}

static void describe_splice(struct ring *ring, const struct io_uring_sqe *sqe,
                            struct request *request)
{
    struct request source = {0};

    if (sqe->splice_flags & SPLICE_F_FD_IN_FIXED)
        request_on_slot(&source, ring, sqe->splice_fd_in);
    else
        request_on_descriptor(&source, sqe->splice_fd_in);
    describe_transfer(ring, sqe, RPROF_OP_WRITE, sqe->len, request);
    request->flags |= REQUEST_SPLICE;
    request->source = source.file;
    request->other_kind = source.kind;
}

static void describe_path(const struct io_uring_sqe *sqe, bool fresh, enum rprof_op op,
                          struct request *request)
{
    request->op = op;
    if (fresh)
        request->file = path_file(sqe->fd, (const char *)sqe->addr);
}

/* Requests that are linked to this one use a chosen slot before any completion is seen. */
static void describe_new_file(struct ring *ring, const struct io_uring_sqe *sqe,
                              struct request *request)
{
    if (slot_field(sqe) == 0)
        request->flags |= REQUEST_MAKES_FD;
    else if (slot_field(sqe) == URING_SLOT_ANY)
        request->flags |= REQUEST_MAKES_SLOT;
    else
        ring_files_set(ring, slot_field(sqe) - 1, request->file, request->other_kind);
}

static enum rprof_kind kind_of_mode(mode_t mode)
{
    return S_ISREG(mode)    ? RPROF_KIND_FILE
           : S_ISBLK(mode)  ? RPROF_KIND_BLOCK
           : S_ISDIR(mode)  ? RPROF_KIND_DIRECTORY
           : S_ISFIFO(mode) ? RPROF_KIND_PIPE
                            : RPROF_KIND_DEVICE;
}

/* A direct descriptor cannot be passed to stat, so the file is examined by its path. */
static void inspect_path(const struct io_uring_sqe *sqe, struct request *request)
{
    struct stat status = {.st_mode = S_IFREG};
    unsigned flags = request->open_flags;

    if (kernel(SYS_newfstatat, sqe->fd, sqe->addr, &status, 0) != 0 && !(flags & O_CREAT))
        return;
    request->other_kind =
        (flags & O_TMPFILE) == O_TMPFILE ? RPROF_KIND_FILE : kind_of_mode(status.st_mode);
    file_describe(request->file, request->other_kind, status.st_dev, status.st_size);
    file_add_flags(request->file, (flags & O_DIRECT ? RPROF_FILE_DIRECT : 0) |
                                      (flags & O_DSYNC ? RPROF_FILE_SYNCHRONOUS : 0));
}

static void describe_open(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                          struct request *request)
{
    const uint64_t *how = (const uint64_t *)sqe->addr2; /* struct open_how starts with the flags */

    describe_path(sqe, fresh, RPROF_OP_OPEN, request);
    if (sqe->opcode == IORING_OP_OPENAT)
        request->open_flags = sqe->open_flags;
    else if (fresh && peek_readable(how, sizeof(*how)))
        request->open_flags = *how;
    if (fresh && slot_field(sqe))
        inspect_path(sqe, request);
    describe_new_file(ring, sqe, request);
}

static void describe_close(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                           struct request *request)
{
    request->op = RPROF_OP_CLOSE;
    if (slot_field(sqe)) {
        if (ring_files_has(ring, slot_field(sqe) - 1))
            request_on_slot(request, ring, slot_field(sqe) - 1);
        ring_files_set(ring, slot_field(sqe) - 1, 0, RPROF_KIND_UNKNOWN);
        return;
    }
    if (fresh || descriptor_known(sqe->fd))
        request_on_descriptor(request, sqe->fd);
    descriptor_forget(sqe->fd);
}

static void describe_rare(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                          struct request *request)
{
    switch (sqe->opcode) {
    case IORING_OP_RECVMSG:
        return describe_message(ring, sqe, fresh, RPROF_OP_READ, request);
    case IORING_OP_SENDMSG:
    case URING_OP_SENDMSG_ZERO_COPY:
        return describe_message(ring, sqe, fresh, RPROF_OP_WRITE, request);
    case IORING_OP_SPLICE:
    case IORING_OP_TEE:
        return describe_splice(ring, sqe, request);
    case IORING_OP_FSYNC:
    case IORING_OP_SYNC_FILE_RANGE:
        request->op = RPROF_OP_SYNC;
        find_file(ring, sqe, request);
        return;
    case IORING_OP_OPENAT:
    case IORING_OP_OPENAT2:
        return describe_open(ring, sqe, fresh, request);
    case IORING_OP_CLOSE:
        return describe_close(ring, sqe, fresh, request);
    case IORING_OP_STATX:
        return describe_path(sqe, fresh, RPROF_OP_STAT, request);
    case IORING_OP_RENAMEAT:
        return describe_path(sqe, fresh, RPROF_OP_RENAME, request);
    case IORING_OP_UNLINKAT:
        return describe_path(sqe, fresh, RPROF_OP_UNLINK, request);
    case IORING_OP_ACCEPT:
    case URING_OP_SOCKET:
        request->other_kind = RPROF_KIND_SOCKET;
        return describe_new_file(ring, sqe, request);
    case URING_OP_INSTALL_FD:
        request->flags |= REQUEST_MAKES_FD;
        return;
    case IORING_OP_FILES_UPDATE:
        if (fresh && peek_readable((const int *)sqe->addr, sqe->len * sizeof(int)))
            ring_files_update(ring, sqe->off, (const int *)sqe->addr, sqe->len);
        return;
    case URING_OP_COMMAND:
    case URING_OP_COMMAND128:
    case URING_OP_RECV_ZERO_COPY:
        find_file(ring, sqe, request);
        if (request->kind != RPROF_KIND_SOCKET || sqe->opcode == URING_OP_RECV_ZERO_COPY)
            gap_add(&command_gap, 1);
        return;
    default:
        return;
    }
}

void ring_describe(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                   struct request *request)
{
    switch (sqe->opcode) {
    case IORING_OP_READ:
    case IORING_OP_READ_FIXED:
    case IORING_OP_RECV:
    case URING_OP_READ_MULTISHOT:
        return describe_transfer(ring, sqe, RPROF_OP_READ, sqe->len, request);
    case IORING_OP_WRITE:
    case IORING_OP_WRITE_FIXED:
        return describe_transfer(ring, sqe, RPROF_OP_WRITE, sqe->len, request);
    case IORING_OP_SEND:
    case URING_OP_SEND_ZERO_COPY:
        return describe_send(ring, sqe, fresh, request);
    case IORING_OP_READV:
    case URING_OP_READV_FIXED:
        return describe_vector(ring, sqe, fresh, RPROF_OP_READ, request);
    case IORING_OP_WRITEV:
    case URING_OP_WRITEV_FIXED:
        return describe_vector(ring, sqe, fresh, RPROF_OP_WRITE, request);
    default:
        return describe_rare(ring, sqe, fresh, request);
    }
}

void ring_apply(struct ring *ring, const struct request *request, int result, bool fresh)
{
    if (result < 0)
        return;
    if (request->flags & REQUEST_MAKES_SLOT)
        ring_files_set(ring, result, request->file, request->other_kind);
    /* Once the program has the number it may have closed it; the kernel is then asked instead. */
    if ((request->flags & REQUEST_MAKES_FD) && fresh) {
        if (request->file && !(request->flags & REQUEST_SHARES_KEY))
            descriptor_opened(result, request->file, (int)request->open_flags);
        else
            descriptor_forget(result);
    }
}
