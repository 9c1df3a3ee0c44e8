/*
 * restless HOW: prints "ready", and then, until its input ends,
 *   waits     sits in calls that a stop or a signal would end with EINTR; prints how many did
 *   twins     naps briefly under one caller, and computes under another that has the same depth
 *   unmaps    waits on stacks and in libraries that it then unmaps, and at times runs itself anew
 *   periodic  wakes every 4 ms, and spends the first quarter of each period in another function
 *   queue     has two threads take turns at a lock that they hold while they sleep
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "own_frame.h"

static volatile int sink;

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static bool goes_on(void)
{
    return poll(&(struct pollfd){0, POLLIN}, 1, 0) == 0;
}

static void note_signal(int number)
{
    sink = number;
}

static void waits(void)
{
    int set = epoll_create1(0), interruptions = 0;
    struct epoll_event event;

    for (int number = 1; number < SIGRTMAX; number++)
        sigaction(number, &(struct sigaction){.sa_handler = note_signal}, NULL);
    while (goes_on()) {
        interruptions += epoll_wait(set, &event, 1, 2) < 0;
        for (uint64_t end = now() + 2000000; now() < end;)
            continue;
    }
    printf("%d %d\n", interruptions, sink);
}

OWN_FRAME static void doze(void)
{
    nanosleep(&(struct timespec){0, 1000}, NULL);
    sink = 0;
}

OWN_FRAME static void yawn(void)
{
    poll(NULL, 0, 0);
    sink = 0;
}

OWN_FRAME static void sleeper(void)
{
    doze();
    sink = 1;
}

OWN_FRAME static void worker(void)
{
    for (int i = 0; i < 50; i++)
        yawn();
    sink = 2;
}

static void twins(void)
{
    while (goes_on()) {
        sleeper();
        worker();
    }
}

static void *visit_library(void *unused)
{
    void *library = dlopen("libm.so.6", RTLD_NOW);

    doze();
    dlclose(library);
    return unused;
}

static void unmaps(char **arguments)
{
    enum {
        STACK_BYTES = 256 << 10,
    };

    for (int i = 0; i < 50; i++) {
        void *stack =
            mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_attr_t attributes;
        pthread_t thread;

        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, STACK_BYTES);
        if (pthread_create(&thread, &attributes, visit_library, NULL) != 0)
            exit(1);
        pthread_join(thread, NULL);
        munmap(stack, STACK_BYTES);
    }
    if (goes_on())
        execl(arguments[0], arguments[0], arguments[1], "again", NULL);
}

static uint64_t sleep_until(uint64_t end)
{
    uint64_t start = now();

    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){(time_t)(end / 1000000000), (long)(end % 1000000000)}, NULL);
    return now() - start;
}

OWN_FRAME static void first_quarter(uint64_t start, uint64_t *sum)
{
    *sum += sleep_until(start + 1000000);
}

OWN_FRAME static void other_quarters(uint64_t start, uint64_t *sum)
{
    *sum += sleep_until(start + 4000000);
}

static void periodic(void)
{
    uint64_t first_ns = 0, other_ns = 0;

    for (uint64_t start = now(); goes_on(); start += 4000000) {
        first_quarter(start, &first_ns);
        other_quarters(start, &other_ns);
    }
    printf("%" PRIu64 " %" PRIu64 "\n", first_ns, other_ns);
}

static pthread_mutex_t counter = PTHREAD_MUTEX_INITIALIZER;

OWN_FRAME static void serve(void)
{
    sleep_until(now() + 50000000);
    sink = 0;
}

static void *take_turns(void *unused)
{
    static _Atomic pthread_t latest;

    while (goes_on()) {
        pthread_mutex_lock(&counter);
        latest = pthread_self();
        serve();
        pthread_mutex_unlock(&counter);
        /* A mutex is not fair, and the thread that lets go of it could win it back each time. */
        while (latest == pthread_self() && goes_on())
            usleep(100);
    }
    return unused;
}

static void queue(void)
{
    pthread_t other;

    pthread_create(&other, NULL, take_turns, NULL);
    take_turns(NULL);
    pthread_join(other, NULL);
}

int main(int count, char **arguments)
{
    if (count < 2)
        return 2;
    if (count == 2)
        puts("ready");
    fflush(stdout);
    if (strcmp(arguments[1], "waits") == 0)
        waits();
    else if (strcmp(arguments[1], "twins") == 0)
        twins();
    else if (strcmp(arguments[1], "unmaps") == 0)
        unmaps(arguments);
    else if (strcmp(arguments[1], "periodic") == 0)
        periodic();
    else
        queue();
    return 0;
}
