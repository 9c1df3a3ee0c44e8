/* Calls that are interrupted, abandoned or kept waiting. Each scenario prints what it counted. */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "../asleep.h"
#include "workload.h"

enum {
    THREADS = 8,
};

static int data, fifo;
static atomic_long handled, waited_ns;
static atomic_int reader; /* the thread that last began to read the fifo */
static sigjmp_buf escape;

static long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void alarms(void (*handler)(int), long first_us, long every_us)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, every_us}, {0, first_us}}, NULL);
}

static void say(long number)
{
    printf("%ld\n", number);
    fflush(stdout);
}

static void write_three(int signal)
{
    (void)signal;
    handled += pwrite(data, "abc", 3, 0) == 3;
}

static void handler_writes(void)
{
    long own = 0;

    alarms(write_three, 100, 100);
    for (; handled < 3000; own++)
        must(pwrite(data, "abc", 3, 0) == 3);
    alarms(SIG_IGN, 0, 0);
    say(own + handled);
}

static void jump(int signal)
{
    (void)signal;
    siglongjmp(escape, 1);
}

/* A jump may come between a call and its counting, so the count is good to the number of jumps. */
static void jumps_at_random(void)
{
    static volatile long jumps;

    if (sigsetjmp(escape, 1))
        jumps++;
    else
        alarms(jump, 100, 100);
    while (jumps < 2000)
        must(write(data, "abc", 3) == 3);
    alarms(SIG_IGN, 0, 0);
    say(jumps);
}

static __attribute__((noinline)) void write_from_deep_down(void)
{
    char deep[32768] = "abc";

    must(write(data, deep, 3) == 3);
}

static void *read_fifo(void *unused)
{
    char byte;
    long start_ns = now_ns();

    reader = (int)syscall(SYS_gettid);
    must(read(fifo, &byte, 1) == 1);
    waited_ns += now_ns() - start_ns;
    return unused;
}

static void *interrupt_first_thread(void *unused)
{
    wait_until_asleep(getpid());
    usleep(100000);
    must(syscall(SYS_tgkill, getpid(), getpid(), SIGALRM) == 0);
    return unused;
}

/* The handler runs once the read has waited for 100 ms. */
static void read_until(void (*handler)(int))
{
    pthread_t thread;

    alarms(handler, 0, 0);
    must(pthread_create(&thread, NULL, interrupt_first_thread, NULL) == 0);
    read_fifo(NULL);
}

static pthread_t start_blocked(void *(*routine)(void *), void *argument)
{
    pthread_t thread;

    reader = 0;
    must(pthread_create(&thread, NULL, routine, argument) == 0);
    while (!reader)
        usleep(200);
    wait_until_asleep(reader);
    return thread;
}

static void jumps_out_of_read(void)
{
    if (!sigsetjmp(escape, 1))
        read_until(jump);
    write_from_deep_down();
    say(1);
    pause();
}

static void write_and_say(int signal)
{
    write_three(signal);
    must(write(STDOUT_FILENO, "1\n", 2) == 2);
}

static void handler_inside_read(void)
{
    read_until(write_and_say);
}

static void clean_up(void *unused)
{
    must(write(data, "abc", 3) == 3);
    (void)unused;
}

static void *get_from_fifo(void *stream)
{
    pthread_cleanup_push(clean_up, NULL);
    if (stream) {
        reader = (int)syscall(SYS_gettid);
        fgetc(stream);
    } else {
        read_fifo(NULL);
    }
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancels(void)
{
    FILE *streams[] = {NULL, fdopen(fifo, "r")};

    for (int i = 0; i < 2; i++) {
        pthread_t thread = start_blocked(get_from_fifo, streams[i]);
        void *result = NULL;

        must(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        must(result == PTHREAD_CANCELED);
    }
    must(ftrylockfile(streams[1]) == 0);
    say(2);
    pause();
}

static void blocked_threads(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        threads[i] = start_blocked(read_fifo, NULL);
    sleep(1);
    must(write(fifo, "12345678", THREADS) == THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    say(waited_ns);
}

static void *feed_slowly(void *unused)
{
    for (int i = 0; i < 200; i++) {
        usleep(i % 25 ? 2000 : 30000);
        must(write(fifo, "x", 1) == 1);
    }
    return unused;
}

static void varied_waits(void)
{
    pthread_t feeder;
    long times_ns[200];

    must(pthread_create(&feeder, NULL, feed_slowly, NULL) == 0);
    for (int i = 0; i < 200; i++) {
        waited_ns = 0;
        read_fifo(NULL);
        times_ns[i] = waited_ns;
    }
    for (int i = 0; i < 200; i++)
        say(times_ns[i]);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"handler-writes", handler_writes},
        {"jumps-at-random", jumps_at_random},
        {"jumps-out-of-read", jumps_out_of_read},
        {"handler-inside-read", handler_inside_read},
        {"cancels", cancels},
        {"blocked-threads", blocked_threads},
        {"varied-waits", varied_waits},
        {0},
    };

    must(mkfifo("fifo", 0600) == 0);
    fifo = open("fifo", O_RDWR);
    data = open("data", O_WRONLY | O_CREAT, 0600);
    return run_scenario(scenarios, argv[argc > 0]);
}
