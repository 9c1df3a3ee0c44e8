/* Drives a ring without liburing: through syscall(), or with an instruction of its own. */
#include <linux/io_uring.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "ledger.h"

enum {
    DEPTH = 8,
    REQUESTS = 40000,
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
        {"interrupted-inline", interrupted_inline},
        {"interrupted-with-mask", interrupted_with_mask},
        {0},
    };

    return run_mode(modes, count, arguments);
}
