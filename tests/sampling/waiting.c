/* Programs that wait in I/O calls, in the working directory, and print their own measurements. */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "../asleep.h"
#include "work.h"

static char block[1 << 20];

static int make_file(const char *name, size_t bytes)
{
    int fd = open(name, O_RDWR | O_CREAT, 0600);

    require(write(fd, block, bytes) == (ssize_t)bytes, name);
    return fd;
}

static inline __attribute__((always_inline)) uint64_t timed_reads(int fd, size_t bytes, int count)
{
    uint64_t start = clock_ns(CLOCK_MONOTONIC);

    for (int i = 0; i < count; i++)
        require(pread(fd, block, bytes, 0) == (ssize_t)bytes, "pread");
    return clock_ns(CLOCK_MONOTONIC) - start;
}

NAMED uint64_t many_short_reads(int fd)
{
    return timed_reads(fd, 64 << 10, 100);
}

NAMED uint64_t few_longer_reads(int fd)
{
    return timed_reads(fd, 1 << 20, 3);
}

NAMED uint64_t one_long_wait(int fd)
{
    uint64_t start = clock_ns(CLOCK_MONOTONIC);

    require(read(fd, block, 1) == 1, "read");
    return clock_ns(CLOCK_MONOTONIC) - start;
}

static void *answer_late(void *fd)
{
    wait_until_asleep(getpid());
    usleep(40 * 1000);
    require(write(*(int *)fd, "x", 1) == 1, "write");
    return NULL;
}

/* The short calls alternate far faster than they are sampled. */
static void callers(void)
{
    int small = make_file("small", 64 << 10), large = make_file("large", 1 << 20), ends[2];
    uint64_t many = 0, few = 0, one = 0;
    pthread_t thread;

    require(pipe(ends) == 0, "pipe");
    for (int round = 0; round < 10; round++) {
        for (uint64_t until = many + few + 150 * MS; many + few < until;) {
            many += many_short_reads(small);
            few += few_longer_reads(large);
        }
        pthread_create(&thread, NULL, answer_late, &ends[1]);
        one += one_long_wait(ends[0]);
        pthread_join(thread, NULL);
    }
    printf("many_short_reads %lu\nfew_longer_reads %lu\none_long_wait %lu\n", many, few, one);
}

NAMED void *serve_request(void *fd)
{
    timed_reads(*(int *)fd, 1 << 20, 1);
    return NULL;
}

static void thread_per_read(void)
{
    int fd = make_file("large", 1 << 20);
    pthread_t thread;

    for (int i = 0; i < 1000; i++) {
        pthread_create(&thread, NULL, serve_request, &fd);
        pthread_join(thread, NULL);
    }
}

NAMED void fetch_batch(int fd)
{
    one_long_wait(fd);
}

static void hang_after(int quick_calls)
{
    int ends[2];

    require(pipe(ends) == 0, "pipe");
    puts("ready");
    for (int i = 0; i < quick_calls; i++)
        require(write(ends[1], "x", 1) == 1 && read(ends[0], block, 1) == 1, "pipe");
    fetch_batch(ends[0]);
}

static void hang(void)
{
    hang_after(0);
}

static void hang_after_burst(void)
{
    hang_after(20000);
}

NAMED void fetch_header(int fd)
{
    one_long_wait(fd);
}

/* The two reads differ only in one return address. */
static void hang_beside_sibling(void)
{
    int ends[2];

    require(pipe(ends) == 0 && write(ends[1], "x", 1) == 1, "pipe");
    puts("ready");
    fetch_header(ends[0]);
    fetch_batch(ends[0]);
}

static sigjmp_buf timed_out;

static void leave_the_call(int signal)
{
    siglongjmp(timed_out, signal);
}

NAMED uint64_t after_the_jump(void)
{
    return spend(400 * MS);
}

static void jump_out_of_a_call(void)
{
    static int ends[2];

    require(pipe(ends) == 0, "pipe");
    signal(SIGALRM, leave_the_call);
    if (!sigsetjmp(timed_out, 1)) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50 * 1000}, NULL);
        fetch_batch(ends[0]);
    }
    printf("after_the_jump %lu\n", after_the_jump());
}

/* Prints "instant bytes-written minor-faults cpu" after each step; the second half is a new image.
 */
static void steps(void)
{
    int fd = open("steps", O_WRONLY | O_CREAT | O_APPEND, 0600);

    for (int step = 0; step < 6; step++) {
        char *memory = malloc(8 << 20);
        struct rusage usage;

        require(memory && write(fd, block, sizeof(block)) == sizeof(block), "write");
        for (size_t at = 0; at < 8 << 20; at += 4096)
            ((volatile char *)memory)[at] = 1; // NOLINT(clang-analyzer-unix.Malloc)
        spend(60 * MS);
        getrusage(RUSAGE_SELF, &usage);
        printf("%lu %ld %ld %lu\n", clock_ns(CLOCK_REALTIME), lseek(fd, 0, SEEK_END),
               usage.ru_minflt, clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    }
}

static void steps_twice(void)
{
    steps();
    execl("/proc/self/exe", "waiting", "steps", NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"callers", callers},
        {"thread-per-read", thread_per_read},
        {"hang", hang},
        {"hang-after-burst", hang_after_burst},
        {"hang-beside-sibling", hang_beside_sibling},
        {"jump-out-of-a-call", jump_out_of_a_call},
        {"steps", steps},
        {"steps-twice", steps_twice},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
