/* Uses io_uring through liburing, on the files "a" and "b", in the way that its argument names. */
#include <sys/socket.h>
#include <sys/stat.h>

#include "uring_steps.h"

static void plain(void)
{
    read_and_write_with(0);
    io_uring_queue_exit(&ring);
}

static void polled(void)
{
    read_and_write_with(IORING_SETUP_SQPOLL);
    io_uring_queue_exit(&ring);
}

static void large_entries(void)
{
    read_and_write_with(IORING_SETUP_SQE128 | IORING_SETUP_CQE32);
}

static void deferred(void)
{
    read_and_write_with(IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
}

static void registered_ring(void)
{
    set_up(0);
    CHECK(io_uring_register_ring_fd(&ring) == 1);
    read_and_write(open_file("a"), open_file("b"), IOSQE_ASYNC);
    io_uring_queue_exit(&ring);
}

static void vectored(void)
{
    int a = open_file("a"), b = open_file("b");
    struct iovec parts[] = {{buffers[0], 100}, {buffers[1], 3000}};

    set_up(0);
    for (int i = 0; i < ROUNDS; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        io_uring_prep_readv(sqe, a, parts, 2, block_offset(i));
        track(sqe, account("read", "a"));
        io_uring_prep_writev(sqe = next_sqe(), b, parts, 2, block_offset(i));
        track(sqe, account("write", "b"));
        complete(2);
    }
}

static void fixed_buffers(void)
{
    int a = open_file("a"), b = open_file("b");

    set_up(0);
    CHECK(io_uring_register_buffers(&ring, &(struct iovec){buffers, 2 * BLOCK}, 1) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        io_uring_prep_read_fixed(sqe, a, buffers[0], BLOCK, block_offset(i), 0);
        track(sqe, account("read", "a"));
        io_uring_prep_write_fixed(sqe = next_sqe(), b, buffers[1], 512, block_offset(i), 0);
        track(sqe, account("write", "b"));
        complete(2);
    }
}

/* The descriptors are closed, and the slots change places half way. */
static void registered_files(void)
{
    int fds[] = {open_file("a"), open_file("b"), -1};

    set_up(0);
    CHECK(io_uring_register_files(&ring, fds, 3) == 0);
    read_and_write(0, 1, IOSQE_FIXED_FILE);
    CHECK(io_uring_register_files_update(&ring, 1, fds, 2) == 2);
    close(fds[0]);
    close(fds[1]);
    read_and_write(1, 2, IOSQE_FIXED_FILE);
}

static void direct_descriptors(void)
{
    struct io_uring_sqe *sqe;

    set_up(0);
    CHECK(io_uring_register_files_sparse(&ring, 8) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        const char *name = i % 3 ? "a" : "b";

        io_uring_prep_openat_direct(sqe = next_sqe(), AT_FDCWD, name, O_RDONLY, 0, 5);
        sqe->flags |= IOSQE_IO_LINK;
        track(sqe, account("open", name));
        io_uring_prep_read(sqe = next_sqe(), 5, buffers[0], BLOCK, block_offset(i));
        sqe->flags |= IOSQE_FIXED_FILE | IOSQE_IO_HARDLINK;
        track(sqe, account("read", name));
        io_uring_prep_close_direct(sqe = next_sqe(), 5);
        track(sqe, account("close", name));
        complete(3);
    }
    io_uring_prep_openat(sqe = next_sqe(), AT_FDCWD, "new", O_WRONLY | O_CREAT, 0600);
    sqe->file_index = IORING_FILE_INDEX_ALLOC;
    track(sqe, NULL);

    int slot = complete(1);

    io_uring_prep_write(sqe = next_sqe(), slot, buffers[0], 77, 0);
    sqe->flags |= IOSQE_FIXED_FILE;
    track(sqe, account("write", "new"));
    CHECK(complete(1) == 77);
}

/* The same descriptor number stands for one file after another. */
static void metadata(void)
{
    struct io_uring_sqe *sqe;
    struct statx status;

    set_up(0);
    for (int i = 0; i < ROUNDS; i++) {
        const char *name = i % 3 ? "a" : "b";

        io_uring_prep_openat(sqe = next_sqe(), AT_FDCWD, name, O_RDWR, 0);
        track(sqe, account("open", name));

        int fd = complete(1);

        enter_result(account("read", name), pread(fd, buffers[0], 10, 0));
        io_uring_prep_fsync(sqe = next_sqe(), fd, IORING_FSYNC_DATASYNC);
        track(sqe, account("sync", name));
        io_uring_prep_statx(sqe = next_sqe(), AT_FDCWD, name, 0, STATX_SIZE, &status);
        track(sqe, account("stat", name));
        complete(2);
        io_uring_prep_close(sqe = next_sqe(), fd);
        track(sqe, account("close", name));
        complete(1);
    }
    io_uring_prep_openat(sqe = next_sqe(), AT_FDCWD, "missing", O_RDONLY, 0);
    track(sqe, account("open", "missing"));
    io_uring_prep_unlinkat(sqe = next_sqe(), AT_FDCWD, "b", 0);
    track(sqe, account("unlink", "b"));
    complete(2);
}

/* A short read cancels the write that is linked to it. */
static void linked(void)
{
    int a = open_file("a"), b = open_file("b");

    set_up(0);
    for (int i = 0; i < 2 * FILE_BLOCKS; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        io_uring_prep_read(sqe, a, buffers[0], BLOCK, block_offset(i));
        sqe->flags |= IOSQE_IO_LINK;
        track(sqe, account("read", "a"));
        io_uring_prep_write(sqe = next_sqe(), b, buffers[0], BLOCK, block_offset(i));
        track(sqe, account("write", "b"));
        complete(2);
    }
    CHECK(account("write", "b")->errors == 2);
}

static void sockets(void)
{
    struct msghdr message = {.msg_iov = &(struct iovec){buffers[2], 300}, .msg_iovlen = 1};
    struct account *sent = account("write", "socket"), *received = account("read", "socket");
    int ends[2];

    set_up(0);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        io_uring_prep_recv(sqe, ends[0], buffers[0], BLOCK, 0);
        track(sqe, received);
        io_uring_prep_send(sqe = next_sqe(), ends[1], buffers[1], 100 + i, 0);
        track(sqe, sent);
        complete(2);
        io_uring_prep_sendmsg(sqe = next_sqe(), ends[1], &message, 0);
        track(sqe, sent);
        io_uring_prep_recvmsg(sqe = next_sqe(), ends[0], &message, 0);
        track(sqe, received);
        complete(2);
    }
}

static void multishot(void)
{
    struct io_uring_sqe *sqe;
    int ends[2];

    set_up(0);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    io_uring_prep_provide_buffers(sqe = next_sqe(), buffers, BLOCK, DEPTH, 1, 0);
    track(sqe, NULL);
    complete(1);
    io_uring_prep_recv_multishot(sqe = next_sqe(), ends[0], NULL, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = 1;
    track(sqe, account("read", "socket"));
    for (int i = 0; i < DEPTH - 1; i++) {
        enter_result(account("write", "socket"), write(ends[1], buffers[DEPTH - 1], 50 + i));
        if (complete(1) == -EINVAL)
            exit(UNSUPPORTED);
    }
}

static void spliced(void)
{
    struct io_uring_sqe *sqe;
    int ends[2];

    set_up(0);
    CHECK(pipe(ends) == 0);
    io_uring_prep_splice(sqe = next_sqe(), open_file("a"), 0, ends[1], -1, 5000, 0);
    track(sqe, account("read", "a"));
    complete(1);
    io_uring_prep_splice(sqe = next_sqe(), ends[0], -1, open_file("b"), 0, 5000, 0);
    track(sqe, account("write", "b"));
    complete(1);
}

static void bad_arguments(void)
{
    struct io_uring_sqe *sqe;
    void *volatile bad = (void *)8;
    int a = open_file("a");

    set_up(0);
    io_uring_prep_readv(sqe = next_sqe(), a, bad, 3, 0);
    track(sqe, account("read", "a"));
    CHECK(complete(1) == -EFAULT);
    io_uring_prep_recvmsg(sqe = next_sqe(), a, bad, 0);
    track(sqe, account("read", "a"));
    CHECK(complete(1) < 0);
    io_uring_prep_openat2(sqe = next_sqe(), AT_FDCWD, bad, bad);
    sqe->len = sizeof(struct open_how);
    track(sqe, NULL);
    CHECK(complete(1) == -EFAULT);
    io_uring_prep_read(sqe = next_sqe(), 999, buffers, 1, 0);
    track(sqe, NULL);
    errno = EDOM;
    CHECK(complete(1) == -EBADF && errno == EDOM);
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {
        {"plain", plain},
        {"polled", polled},
        {"large-entries", large_entries},
        {"deferred", deferred},
        {"registered-ring", registered_ring},
        {"vectored", vectored},
        {"fixed-buffers", fixed_buffers},
        {"registered-files", registered_files},
        {"direct-descriptors", direct_descriptors},
        {"metadata", metadata},
        {"linked", linked},
        {"sockets", sockets},
        {"multishot", multishot},
        {"spliced", spliced},
        {"bad-arguments", bad_arguments},
        {0},
    };

    return run_mode(modes, count, arguments);
}
