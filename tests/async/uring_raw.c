/* Drives a ring without liburing: through syscall(), or with an instruction of its own. */
#include <linux/io_uring.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#include "ledger.h"

enum {
    DEPTH = 8,
    REQUESTS = 40000,
    MESSAGE = 100,
};

static struct io_uring_params params;
static char *queues;
static struct io_uring_sqe *sqes;
static int ring, files[2];
static long to_submit = DEPTH;

static unsigned *word(unsigned offset)
{
    return (unsigned *)(queues + offset);
}

static void *map(size_t bytes, off_t offset)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);

    CHECK(memory != MAP_FAILED);
    return memory;
}

static void set_up(unsigned flags)
{
    params.flags = flags;
    params.cq_entries = flags & IORING_SETUP_CQSIZE ? DEPTH : 0;
    ring = (int)syscall(SYS_io_uring_setup, DEPTH, &params);
    if (ring < 0 || !(params.features & IORING_FEAT_SINGLE_MMAP))
        exit(UNSUPPORTED);
    queues = map(params.sq_off.array + DEPTH * sizeof(unsigned), IORING_OFF_SQ_RING);
    sqes = map(DEPTH * sizeof(*sqes), IORING_OFF_SQES);
    files[0] = open_file("a");
    files[1] = open_file("b");
}

static long enter_through_libc(unsigned flags)
{
    return syscall(SYS_io_uring_enter, ring, DEPTH, DEPTH, flags, NULL, 0);
}

/* The values held in vector registers show whether the instruction has kept its contract. */
static __attribute__((noinline)) long enter_inline(unsigned flags)
{
    double kept = flags + 0.5;
#ifdef __x86_64__
    register long r10 __asm__("r10") = flags, r8 __asm__("r8") = 0, r9 __asm__("r9") = 0;
    long result, fd = ring;

    __asm__ volatile("mov %[number], %%eax; syscall"
                     : "=a"(result), "+x"(kept), "+D"(fd)
                     : [number] "i"(SYS_io_uring_enter), "S"(to_submit), "d"(DEPTH), "r"(r10),
                       "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    CHECK(fd == ring);
#else
    register long result __asm__("x0") = ring, x1 __asm__("x1") = to_submit,
                         x2 __asm__("x2") = DEPTH;
    register long x3 __asm__("x3") = flags, x4 __asm__("x4") = 0, x5 __asm__("x5") = 0;

    __asm__ volatile("mov x8, %[number]; svc 0"
                     : "+r"(result), "+w"(kept)
                     : [number] "i"(SYS_io_uring_enter), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "x8", "memory");
#endif
    CHECK(kept == flags + 0.5);
    return result;
}

/* The entries are used in reverse, so that the array of indices matters. */
static void drive(long (*enter)(unsigned flags), unsigned enter_flags, unsigned sqe_flags)
{
    static char buffer[BLOCK];
    struct account *owners[] = {account("read", "a"), account("write", "b")};
    const struct io_uring_cqe *cqes = (const void *)(queues + params.cq_off.cqes);

    for (unsigned tail = 0, head = 0; tail < REQUESTS;) {
        for (unsigned i = DEPTH; i-- > 0; tail++) {
            bool writes = i % 4 == 0;

            word(params.sq_off.array)[tail % DEPTH] = i;
            sqes[i] = (struct io_uring_sqe){.opcode = writes ? IORING_OP_WRITE : IORING_OP_READ,
                                            .flags = sqe_flags,
                                            .fd = sqe_flags ? writes : files[writes],
                                            .addr = (unsigned long)buffer,
                                            .len = writes ? 100 : BLOCK,
                                            .off = block_offset(tail),
                                            .user_data = i};
        }
        __atomic_store_n(word(params.sq_off.tail), tail, __ATOMIC_RELEASE);
        errno = EDOM;
        CHECK(enter(IORING_ENTER_GETEVENTS | enter_flags) >= 0 && errno == EDOM);
        for (; head != tail; head++) {
            const struct io_uring_cqe *cqe = &cqes[head % params.cq_entries];

            while (__atomic_load_n(word(params.cq_off.tail), __ATOMIC_ACQUIRE) == head)
                ;
            enter_result(owners[cqe->user_data % 4 == 0], cqe->res);
        }
        __atomic_store_n(word(params.cq_off.head), head, __ATOMIC_RELEASE);
    }
    munmap(sqes, DEPTH * sizeof(*sqes));
}

static void through_libc(void)
{
    set_up(0);
    drive(enter_through_libc, 0, 0);
}

static void duplicated(void)
{
    set_up(0);

    int copy = dup(ring);

    close(ring);
    ring = copy;
    drive(enter_through_libc, 0, 0);
}

static void registered(void)
{
    set_up(0);

    struct io_uring_rsrc_update update = {.offset = -1U, .data = ring};

    CHECK(syscall(SYS_io_uring_register, ring, IORING_REGISTER_FILES, files, 2) == 0);
    if (syscall(SYS_io_uring_register, ring, IORING_REGISTER_RING_FDS, &update, 1) != 1)
        exit(UNSUPPORTED);
    close(ring);
    ring = (int)update.offset;
    drive(enter_through_libc, IORING_ENTER_REGISTERED_RING, IOSQE_FIXED_FILE);
}

static void polled(void)
{
    set_up(IORING_SETUP_SQPOLL);
    drive(enter_through_libc, IORING_ENTER_SQ_WAKEUP, 0);
}

static void with_own_instruction(void)
{
    set_up(0);
    drive(enter_inline, 0, 0);
}

/* The next modes run without redirection and ticks, so the agent reads the ring only here. */
static void let_the_agent_look(void)
{
    close(dup(files[0]));
}

static void prepare(unsigned entry, int opcode, int fd, uint64_t key)
{
    static char buffer[MESSAGE];

    sqes[entry] = (struct io_uring_sqe){.opcode = opcode,
                                        .fd = fd,
                                        .addr = (unsigned long)buffer,
                                        .len = sizeof(buffer),
                                        .user_data = key};
}

static void submit(unsigned entry)
{
    unsigned *tail = word(params.sq_off.tail);

    word(params.sq_off.array)[*tail % DEPTH] = entry;
    __atomic_store_n(tail, *tail + 1, __ATOMIC_RELEASE);
    to_submit = 1;
    CHECK(enter_inline(0) == 1);
}

static void reap(struct account *owner)
{
    const struct io_uring_cqe *cqes = (const void *)(queues + params.cq_off.cqes);
    unsigned *head = word(params.cq_off.head);

    while (__atomic_load_n(word(params.cq_off.tail), __ATOMIC_ACQUIRE) == *head)
        usleep(100);
    enter_result(owner, cqes[*head % params.cq_entries].res);
    __atomic_store_n(head, *head + 1, __ATOMIC_RELEASE);
}

struct channel {
    int ends[2];
};

static struct channel open_channel(void)
{
    struct channel channel;

    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, channel.ends) == 0);
    return channel;
}

/* A receive, which stays in flight until answer(). */
static void ask(struct channel channel, unsigned entry, uint64_t key)
{
    prepare(entry, IORING_OP_RECV, channel.ends[0], key);
    submit(entry);
}

static void answer(struct channel channel)
{
    static const char message[MESSAGE];

    CHECK(write(channel.ends[1], message, sizeof(message)) == sizeof(message));
    reap(account("read", "socket"));
}

/* Between two looks the completion queue wraps, though the submission queue does not. */
static void completions_wrap(void)
{
    struct channel channel = open_channel();

    set_up(IORING_SETUP_CQSIZE);
    for (unsigned i = 0; i < DEPTH; i++)
        ask(channel, i, i);
    answer(channel);
    let_the_agent_look();
    for (unsigned i = 1; i < DEPTH; i++)
        answer(channel);
    for (unsigned i = 0; i < DEPTH / 2; i++) {
        ask(channel, i, DEPTH + i);
        answer(channel);
    }
}

/* The last look finds one completion, whose entry has long been reused. */
static void outlives_its_entry(void)
{
    struct channel slow = open_channel(), fast = open_channel();

    set_up(0);
    ask(slow, 0, 0);
    for (unsigned i = 1; i < 3 * DEPTH; i++) {
        ask(fast, i % DEPTH, i);
        answer(fast);
    }
    let_the_agent_look();
    answer(slow);
}

/* A look finds the next request, not submitted yet, in the entry of one that has completed. */
static void entry_rewritten(void)
{
    struct channel channel = open_channel();

    set_up(0);
    ask(channel, 0, 1);
    answer(channel);
    prepare(0, IORING_OP_RECV, channel.ends[0], 2);
    let_the_agent_look();
    submit(0);
    answer(channel);
}

/* A look comes as the program has cleared one entry, and has yet to give another its length. */
static void entries_half_written(void)
{
    struct channel channel = open_channel();

    set_up(0);
    for (unsigned i = 0; i < 3 * DEPTH; i++) {
        ask(channel, i % DEPTH, i % DEPTH);
        answer(channel);
    }
    sqes[0] = (struct io_uring_sqe){0};
    sqes[1] = (struct io_uring_sqe){.opcode = IORING_OP_RECV, .user_data = 1};
    let_the_agent_look();
}

/* A write and then a read have the same entry and key, so a look finds two reads. */
static void entry_and_key_reused(void)
{
    set_up(0);
    prepare(0, IORING_OP_WRITE, files[0], 1);
    submit(0);
    reap(account("write", "a"));
    prepare(0, IORING_OP_READ, files[0], 1);
    submit(0);
    reap(account("read", "a"));
}

/* Long enough for a tick to fall due. A wait that outlasts many of these is being restarted. */
static void compute_in_handler(int signal)
{
    static int calls;
    clock_t end = clock() + CLOCKS_PER_SEC / 40;

    (void)signal;
    CHECK(++calls < 20);
    while (clock() < end)
        ;
}

static void start_alarms(bool blocking_all)
{
    struct sigaction action = {.sa_handler = compute_in_handler};

    set_up(0);
    if (blocking_all)
        sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    ualarm(200000, 200000);
}

static void interrupted_inline(void)
{
    start_alarms(true);
    to_submit = 0;
    CHECK(enter_inline(IORING_ENTER_GETEVENTS) == -EINTR);
}

static void interrupted_with_mask(void)
{
    uint64_t mask = 0;

    start_alarms(false);
    CHECK(syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, &mask, sizeof(mask)) < 0);
    CHECK(errno == EINTR);
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {
        {"through-libc", through_libc},
        {"duplicated", duplicated},
        {"registered", registered},
        {"polled", polled},
        {"inline", with_own_instruction},
        {"completions-wrap", completions_wrap},
        {"outlives-its-entry", outlives_its_entry},
        {"entry-rewritten", entry_rewritten},
        {"entries-half-written", entries_half_written},
        {"entry-and-key-reused", entry_and_key_reused},
        {"interrupted-inline", interrupted_inline},
        {"interrupted-with-mask", interrupted_with_mask},
        {0},
    };

    return run_mode(modes, count, arguments);
}
