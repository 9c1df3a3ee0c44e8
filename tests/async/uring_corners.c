/* Uses liburing in ways that make its requests hard to follow. */
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "uring_steps.h"

/* Every request has user_data 0, and they complete in any order. */
static void share_user_data(const char *other, unsigned other_length)
{
    int a = open_file("a"), b = open_file(other);

    set_up(0);
    for (int i = 0; i < ROUNDS * DEPTH; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        if (i % 4 == 3) {
            io_uring_prep_nop(sqe);
        } else {
            io_uring_prep_read(sqe, i % 4 ? a : b, buffers[0], i % 4 ? 500 : other_length, 0);
            enter_result(account("read", i % 4 ? "a" : other), i % 4 ? 500 : other_length);
        }
        sqe->flags |= i % 3 ? 0 : IOSQE_ASYNC;
        sqe->user_data = 0;
        if (i % DEPTH == DEPTH - 1)
            complete(DEPTH);
    }
}

static void repeated_on_one_file(void)
{
    share_user_data("a", 900);
}

static void repeated_on_two_files(void)
{
    share_user_data("b", 900);
}

/* Reads that finish after the last call into the library. */
static void leave_completions(void)
{
    int ends[2];

    set_up(0);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    for (int i = 0; i < DEPTH; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        io_uring_prep_recv(sqe, ends[0], buffers[i], BLOCK, 0);
        track(sqe, account("read", "socket"));
    }
    CHECK(io_uring_submit(&ring) == DEPTH);
    for (int i = 0; i < DEPTH; i++) {
        enter_result(account("write", "socket"), write(ends[1], buffers[0], 100 + i));
        while (!io_uring_cq_ready(&ring))
            ;
        reap(1);
    }
}

static void torn_down(void)
{
    leave_completions();
    io_uring_queue_exit(&ring);
}

static void quick_exit_without_teardown(void)
{
    leave_completions();
    print_accounts();
    _exit(0);
}

static void executes(void)
{
    leave_completions();
    print_accounts();
    execlp("true", "true", NULL);
}

/* Only the last round is sure to be waited for: io_uring_wait_cqe() may reap without a call. */
static void killed(void)
{
    int b = open_file("b");

    read_and_write_with(0);
    for (int i = 0; i < DEPTH; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        io_uring_prep_write(sqe, b, buffers[i], BLOCK, block_offset(i));
        sqe->flags |= IOSQE_ASYNC;
        track(sqe, account("write", "b"));
    }
    CHECK(io_uring_submit_and_wait(&ring, DEPTH) == DEPTH);
    reap(DEPTH);
    print_accounts();
    raise(SIGKILL);
}

/* The child goes on with the ring, and overwrites the completions that the parent left there. */
static void forks(void)
{
    leave_completions();
    if (fork() == 0) {
        read_and_write(open_file("a"), open_file("b"), 0);
        print_accounts();
        _exit(0);
    }
    wait(NULL);
    exit(0);
}

enum {
    HANDED_OVER = 20000,
};

static int reaped;

static void *reap_all(void *owner)
{
    for (struct io_uring_cqe *cqe; reaped < HANDED_OVER;) {
        CHECK(io_uring_wait_cqe(&ring, &cqe) == 0);
        enter_result(owner, cqe->res);
        io_uring_cqe_seen(&ring, cqe);
        __atomic_add_fetch(&reaped, 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void two_threads(void)
{
    int a = open_file("a");
    pthread_t reaper;

    set_up(0);
    CHECK(pthread_create(&reaper, NULL, reap_all, account("read", "a")) == 0);
    for (int i = 0; i < HANDED_OVER; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        while (i - __atomic_load_n(&reaped, __ATOMIC_ACQUIRE) >= DEPTH)
            usleep(10);
        io_uring_prep_read(sqe, a, buffers[i % DEPTH], BLOCK, block_offset(i));
        sqe->user_data = i;
        CHECK(io_uring_submit(&ring) == 1);
    }
    pthread_join(reaper, NULL);
}

static void *read_once(void *fd)
{
    struct io_uring_sqe *sqe = next_sqe();

    io_uring_prep_read(sqe, *(int *)fd, buffers, BLOCK, 0);
    track(sqe, account("read", "a"));
    complete(1);
    return NULL;
}

static void short_threads(void)
{
    int a = open_file("a");
    pthread_t thread;

    set_up(0);
    usleep(50000); /* the agent takes no stacks in a process that has just started */
    for (int i = 0; i < ROUNDS; i++)
        CHECK(pthread_create(&thread, NULL, read_once, &a) == 0 && pthread_join(thread, NULL) == 0);
}

static void skips_completions(void)
{
    struct io_uring_sqe *sqe;

    set_up(0);
    io_uring_prep_write(sqe = next_sqe(), open_file("b"), buffers, 1234, 0);
    sqe->flags |= IOSQE_CQE_SKIP_SUCCESS | IOSQE_IO_LINK;
    track(sqe, NULL);
    enter_result(account("write", "b"), 1234);
    io_uring_prep_nop(sqe = next_sqe());
    track(sqe, NULL);
    CHECK(complete(1) == 0);
}

/* Sends with no completion, which a linked request then reports on. */
static void send_quietly(struct io_uring_sqe *sqe, int peer)
{
    sqe->flags |= IOSQE_CQE_SKIP_SUCCESS | IOSQE_IO_LINK;
    track(sqe, NULL);
    io_uring_prep_nop(sqe = next_sqe());
    track(sqe, NULL);

    int result = complete(1);

    if (result == -EINVAL || result == -EOPNOTSUPP)
        exit(UNSUPPORTED);
    CHECK(result == 0);
    enter_result(account("write", "socket"), read(peer, buffers, sizeof(buffers)));
}

static void sends_a_vector(void)
{
    const unsigned vectorized = 1 << 5;
    struct iovec parts[] = {{buffers[0], 1000}, {buffers[1], 200}, {buffers[2], 30}};
    struct io_uring_sqe *sqe;
    int ends[2];

    set_up(0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    io_uring_prep_send(sqe = next_sqe(), ends[0], parts, 3, 0);
    sqe->ioprio = vectorized;
    send_quietly(sqe, ends[1]);
}

/* The kernel picks the buffer, so the request does not say how much is sent. */
static void sends_a_provided_buffer(void)
{
    struct io_uring_sqe *sqe;
    int ends[2];

    set_up(0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    io_uring_prep_provide_buffers(sqe = next_sqe(), buffers, 100, 1, 1, 0);
    track(sqe, NULL);
    complete(1);
    io_uring_prep_send(sqe = next_sqe(), ends[0], NULL, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = 1;
    send_quietly(sqe, ends[1]);
}

/* One request completes far more often than the ring has entries, with no call in between. */
static void overwrites_completions(void)
{
    static char small[10 * DEPTH][8];
    struct io_uring_sqe *sqe;
    sigset_t all;
    int ends[2];

    set_up(0);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    io_uring_prep_provide_buffers(sqe = next_sqe(), small, 8, 10 * DEPTH, 1, 0);
    track(sqe, NULL);
    complete(1);
    io_uring_prep_recv_multishot(sqe = next_sqe(), ends[0], NULL, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = 1;
    track(sqe, account("read", "socket"));
    complete(0);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; i < 10 * DEPTH - 1; i++) {
        CHECK(write(ends[1], "12345678", 8) == 8);
        if (reap(1) == -EINVAL)
            exit(UNSUPPORTED);
    }
}

/* One request sends buffer after buffer, and completes for each. */
static void sends_bundles(void)
{
    const unsigned bundle = 1 << 4, buffer_count = 5;
    struct io_uring_sqe *sqe;
    int ends[2];

    set_up(0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    io_uring_prep_provide_buffers(sqe = next_sqe(), buffers, 100, buffer_count, 1, 0);
    track(sqe, NULL);
    complete(1);
    io_uring_prep_send(sqe = next_sqe(), ends[0], NULL, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->ioprio = bundle;
    sqe->buf_group = 1;
    track(sqe, account("write", "socket"));
    if (complete(1) == -EINVAL)
        exit(UNSUPPORTED);
    while (io_uring_cq_ready(&ring))
        reap(1);
    CHECK(account("write", "socket")->bytes == 100 * buffer_count);
}

static void read_one_at_a_time(void)
{
    int a = open_file("a");

    set_up(0);
    for (int i = 0; i < ROUNDS; i++) {
        struct io_uring_sqe *sqe = next_sqe();

        io_uring_prep_read(sqe, a, buffers[0], BLOCK, (off_t)i * BLOCK);
        track(sqe, account("read", "a"));
        complete(1);
    }
}

static __attribute__((noinline)) void wait_for_input(void)
{
    struct io_uring_sqe *sqe;
    struct timespec start, end;

    set_up(0);
    io_uring_prep_read(sqe = next_sqe(), STDIN_FILENO, buffers, BLOCK, 0);
    track(sqe, NULL);
    clock_gettime(CLOCK_MONOTONIC, &start);
    CHECK(complete(1) > 0);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
}

/* Falls back on read(), as a careful program does. */
static void probes(void)
{
    printf("%d\n", io_uring_queue_init(DEPTH, &ring, 0));
    CHECK(read(open_file("a"), buffers, 100) == 100);
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {
        {"repeated-on-one-file", repeated_on_one_file},
        {"repeated-on-two-files", repeated_on_two_files},
        {"returns", leave_completions},
        {"torn-down", torn_down},
        {"quick-exit", quick_exit_without_teardown},
        {"executes", executes},
        {"killed", killed},
        {"forks", forks},
        {"two-threads", two_threads},
        {"short-threads", short_threads},
        {"skips-completions", skips_completions},
        {"sends-a-vector", sends_a_vector},
        {"sends-a-provided-buffer", sends_a_provided_buffer},
        {"overwrites-completions", overwrites_completions},
        {"sends-bundles", sends_bundles},
        {"one-at-a-time", read_one_at_a_time},
        {"waits", wait_for_input},
        {"probes", probes},
        {0},
    };

    return run_mode(modes, count, arguments);
}
