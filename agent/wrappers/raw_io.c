#include "wrappers/raw_io.h"

#include <fcntl.h>

#include "calls/readable.h"
#include "calls/transfer.h"
#include "wrappers/operations.h"

/* Newer than some headers, and the same on every architecture. */
enum {
    NUMBER_CLOSE_RANGE = 436,
    NUMBER_OPENAT2 = 437,
    NUMBER_FACCESSAT2 = 439,
};

struct raw_call {
    long (*next)(long number, ...);
    long number;
    const long *word; /* its six arguments */
    uintptr_t caller;
};

static long perform(const struct raw_call *raw)
{
    const long *word = raw->word;

    return raw->next(raw->number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

static void begin_on(struct io_call *call, const struct raw_call *raw, enum rprof_op op)
{
    io_call_begin_on(call, op, RPROF_VIA_POSIX, (int)raw->word[0], raw->caller);
}

static long transfer(const struct raw_call *raw, enum rprof_op op, size_t length, int64_t offset)
{
    struct io_call call;

    begin_on(&call, raw, op);
    return transfer_finish(&call, perform(raw), length, offset);
}

static long on_descriptor(const struct raw_call *raw, enum rprof_op op)
{
    struct io_call call;

    begin_on(&call, raw, op);
    return io_call_finish(&call, perform(raw));
}

static long on_path(const struct raw_call *raw, enum rprof_op op, long directory_fd, long path)
{
    struct io_call call;

    io_call_begin_at(&call, op, RPROF_VIA_POSIX, (int)directory_fd, (char *)path, raw->caller);
    return io_call_finish(&call, perform(raw));
}

/* `flags` is read only after a success, when it is known to be a good pointer. */
static long open_path(const struct raw_call *raw, long directory_fd, long path, const long *flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, (int)directory_fd, (char *)path,
                     raw->caller);

    int fd = (int)perform(raw);

    return open_finish(&call, fd, fd < 0 ? 0 : (int)*flags, (int)directory_fd, (char *)path);
}

static long stat_path(const struct raw_call *raw, long directory_fd, long path, long flags,
                      long status)
{
    struct io_call call;

    stat_begin(&call, (int)directory_fd, (char *)path, (int)flags, raw->caller);
    if (raw->number == SYS_statx)
        return statx_finish(&call, (int)perform(raw), (void *)status);
    return stat_finish(&call, (int)perform(raw), (void *)status);
}

static long copy(const struct raw_call *raw, long source_fd, long source_offset, long target_fd,
                 long target_offset)
{
    struct copy ends;

    copy_begin(&ends, (int)source_fd, (int)target_fd, raw->caller);
    return copy_finish(&ends, perform(raw), (off_t *)source_offset, (off_t *)target_offset);
}

static long duplicate_onto(const struct raw_call *raw)
{
    replace_begin((int)raw->word[0], (int)raw->word[1]);
    return replace_finish((int)raw->word[0], (int)raw->word[1], (int)perform(raw));
}

/* The calls that only older architectures have. */
static long legacy_call(const struct raw_call *raw)
{
#ifdef SYS_open
    const long *word = raw->word;

    switch (raw->number) {
    case SYS_open:
        return open_path(raw, AT_FDCWD, word[0], &word[1]);
    case SYS_creat:
        return open_path(raw, AT_FDCWD, word[0], &(long){O_WRONLY});
    case SYS_stat:
    case SYS_lstat:
        return stat_path(raw, AT_FDCWD, word[0], 0, word[1]);
    case SYS_access:
        return on_path(raw, RPROF_OP_STAT, AT_FDCWD, word[0]);
    case SYS_rename:
        return on_path(raw, RPROF_OP_RENAME, AT_FDCWD, word[0]);
    case SYS_unlink:
    case SYS_rmdir:
        return on_path(raw, RPROF_OP_UNLINK, AT_FDCWD, word[0]);
    case SYS_getdents:
        return on_descriptor(raw, RPROF_OP_LIST);
    case SYS_dup2:
        return duplicate_onto(raw);
    case SYS_pipe:
        return descriptor_pair_made((int)perform(raw), (int *)word[0]);
    }
#endif
    return perform(raw);
}

static long memory_call(const struct raw_call *raw)
{
    const long *word = raw->word;
    struct region_call call = {(uintptr_t)word[0], (size_t)word[1], heap_births(), raw->caller};

    switch (raw->number) {
    case SYS_mmap:
        map_begin((void *)word[0], call.length, (int)word[3]);
        return (long)map_finish(call, (void *)perform(raw), (int)word[2], (int)word[3],
                                (int)word[4], word[5]);
    case SYS_mremap:
        return (long)remap_finish(call, (void *)perform(raw), (size_t)word[2]);
    case SYS_munmap:
        unmap_begin((void *)word[0], call.length);
        return unmap_finish(call, (int)perform(raw));
    default:
        paths_forget_pages();
        return protect_finish(call, (int)perform(raw), (int)word[2]);
    }
}

/* The calls that are not counted, but change what descriptors, paths or memory stand for. */
static long bookkeeping_call(const struct raw_call *raw)
{
    const long *word = raw->word;

    switch (raw->number) {
    case NUMBER_CLOSE_RANGE:
        close_range_begin((unsigned)word[0], (unsigned)word[1], (int)word[2]);
        return close_range_finish((unsigned)word[0], (unsigned)word[1], (int)perform(raw));
    case SYS_dup:
        return duplicate_finish((int)word[0], (int)perform(raw));
    case SYS_dup3:
        return duplicate_onto(raw);
    case SYS_fcntl:
        return fcntl_finish((int)word[0], (int)word[1], word[2], (int)perform(raw));
    case SYS_pipe2:
        return descriptor_pair_made((int)perform(raw), (int *)word[0]);
    case SYS_socketpair:
        return descriptor_pair_made((int)perform(raw), (int *)word[3]);
    case SYS_connect:
        descriptor_made((int)word[0]);
        return perform(raw);
    case SYS_socket:
    case SYS_accept:
    case SYS_accept4:
    case SYS_eventfd2:
    case SYS_memfd_create:
        return descriptor_made((int)perform(raw));
    case SYS_chdir:
    case SYS_fchdir:
    case SYS_chroot:
        return chdir_finish((int)perform(raw));
    case SYS_mmap:
    case SYS_mremap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        return memory_call(raw);
    default:
        return legacy_call(raw);
    }
}

static long metadata_call(const struct raw_call *raw)
{
    const long *word = raw->word;
    struct io_call call;

    switch (raw->number) {
    case SYS_openat:
        return open_path(raw, word[0], word[1], &word[2]);
    case NUMBER_OPENAT2:
        return open_path(raw, word[0], word[1], (const long *)word[2]);
    case SYS_close:
        close_begin(&call, RPROF_VIA_POSIX, (int)word[0], raw->caller);
        return close_finish(&call, perform(raw));
    case SYS_fstat:
        begin_on(&call, raw, RPROF_OP_STAT);
        return stat_finish(&call, (int)perform(raw), (void *)word[1]);
    case SYS_newfstatat:
        return stat_path(raw, word[0], word[1], word[3], word[2]);
    case SYS_statx:
        return stat_path(raw, word[0], word[1], word[2], word[4]);
    case SYS_faccessat:
    case NUMBER_FACCESSAT2:
        return on_path(raw, RPROF_OP_STAT, word[0], word[1]);
    case SYS_lseek:
        begin_on(&call, raw, RPROF_OP_SEEK);
        return seek_finish(&call, perform(raw));
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_syncfs:
    case SYS_sync_file_range:
        return on_descriptor(raw, RPROF_OP_SYNC);
    case SYS_getdents64:
        return on_descriptor(raw, RPROF_OP_LIST);
    case SYS_renameat:
    case SYS_renameat2:
        return on_path(raw, RPROF_OP_RENAME, word[0], word[1]);
    case SYS_unlinkat:
        return on_path(raw, RPROF_OP_UNLINK, word[0], word[1]);
    default:
        return bookkeeping_call(raw);
    }
}

long io_syscall(long (*next)(long number, ...), long number, const long arguments[6],
                uintptr_t caller)
{
    const struct raw_call *raw = &(struct raw_call){next, number, arguments, caller};
    const long *word = arguments;
    struct io_call call;

    switch (number) {
    case SYS_read:
        return transfer(raw, RPROF_OP_READ, (size_t)word[2], AT_POSITION);
    case SYS_write:
        return transfer(raw, RPROF_OP_WRITE, (size_t)word[2], AT_POSITION);
    case SYS_pread64:
        return transfer(raw, RPROF_OP_READ, (size_t)word[2], word[3]);
    case SYS_pwrite64:
        return transfer(raw, RPROF_OP_WRITE, (size_t)word[2], word[3]);
    case SYS_readv:
    case SYS_recvfrom:
        return transfer(raw, RPROF_OP_READ, AS_MOVED, AT_POSITION);
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
        return transfer(raw, RPROF_OP_WRITE, AS_MOVED, AT_POSITION);
    case SYS_preadv:
    case SYS_preadv2:
        return transfer(raw, RPROF_OP_READ, AS_MOVED, word[3]);
    case SYS_pwritev:
    case SYS_pwritev2:
        return transfer(raw, RPROF_OP_WRITE, AS_MOVED, word[3]);
    case SYS_recvmsg:
        begin_on(&call, raw, RPROF_OP_READ);
        return receive_finish(&call, perform(raw), (void *)word[1]);
    case SYS_recvmmsg:
    case SYS_sendmmsg:
        begin_on(&call, raw, number == SYS_recvmmsg ? RPROF_OP_READ : RPROF_OP_WRITE);
        return messages_finish(&call, (int)perform(raw), (void *)word[1], number == SYS_recvmmsg);
    case SYS_copy_file_range:
    case SYS_splice:
        return copy(raw, word[0], word[1], word[2], word[3]);
    case SYS_sendfile:
        return copy(raw, word[1], word[2], word[0], 0);
    default:
        return metadata_call(raw);
    }
}
