/* What the native jobs share: idle threads, work of a known length, and a client's calls. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

/* A function that keeps its own frame and its own code, so that a report can name it. */
#if __has_attribute(noipa)
#define STEP __attribute__((noipa)) static
#else
#define STEP __attribute__((noinline)) static
#endif

static inline long milliseconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Macros, so that the time belongs to the line that uses them. */
#define FOR_MS(clock, ms) for (long end = milliseconds(clock) + (ms); milliseconds(clock) < end;)
#define FOR_CPU_MS(ms) FOR_MS (CLOCK_THREAD_CPUTIME_ID, ms)
#define COMPUTE(ms)                               \
    FOR_CPU_MS (ms)                               \
        for (int turn = 0; turn < 200000; turn++) \
    __asm__ volatile("")

static inline void require(long condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static inline pthread_t start(void *(*function)(void *), long argument)
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, function, (void *)argument) == 0, "pthread_create");
    return thread;
}

/* Gives each thread its number, and waits for all. */
static inline void run_threads(void *(*function)(void *), int count)
{
    pthread_t threads[64];

    for (int i = 0; i < count; i++)
        threads[i] = start(function, i);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static inline int connect_to(const char *path)
{
    struct sockaddr_un address = {AF_UNIX, {0}};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    require(connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0, path);
    return fd;
}

static inline void *idle_worker(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

    pthread_mutex_lock(&lock);
    for (;;)
        pthread_cond_wait(&work, &lock); /* IDLE */
    return unused;
}

static inline void *idle_heartbeat(void *unused)
{
    for (;;)
        usleep(50000); /* IDLE */
    return unused;
}

static inline void *idle_listener(void *unused)
{
    struct sockaddr any_name = {AF_UNIX, {0}};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    require(bind(fd, &any_name, sizeof(any_name.sa_family)) == 0 && listen(fd, 1) == 0, "listen");
    accept(fd, NULL, NULL); /* IDLE */
    return unused;
}

/* Together they wait four times as long as the job lasts. */
static inline void start_idle_threads(void)
{
    start(idle_worker, 0);
    start(idle_worker, 0);
    start(idle_heartbeat, 0);
    start(idle_listener, 0);
}
