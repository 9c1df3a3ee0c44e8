/* Does one thing after another, and prints when: a name and nanoseconds since the epoch. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <ais-stats/instrument.h>

#define MILLISECOND_NS INT64_C(1000000)
#define KEPT __attribute__((noinline))

enum {
    BLOCK_BYTES = 4096,
    BLOCKS = 4096,
    IDLE_THREADS = 12,
};

static char block[BLOCK_BYTES];
static volatile int latest; /* keeps the functions from being folded into one */

static int64_t now_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000 * MILLISECOND_NS + now.tv_nsec;
}

static void mark(const char *name)
{
    dprintf(STDOUT_FILENO, "%s %lld\n", name, (long long)now_on(CLOCK_REALTIME));
}

static void compute(int milliseconds)
{
    int64_t end_ns = now_on(CLOCK_THREAD_CPUTIME_ID) + milliseconds * MILLISECOND_NS;

    while (now_on(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static KEPT void opening(int milliseconds)
{
    compute(milliseconds);
    latest = 1;
}

static KEPT void middle(int milliseconds)
{
    compute(milliseconds);
    latest = 2;
}

static KEPT void ending(int milliseconds)
{
    compute(milliseconds);
    latest = 3;
}

static KEPT void rest(int milliseconds)
{
    usleep(milliseconds * 1000);
    latest = 4;
}

static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    ending(100);
    return unused;
}

static void three_acts(int fd)
{
    pthread_t helper;

    for (int i = 0; i < BLOCKS; i++)
        if (write(fd, block, sizeof(block)) < 0)
            abort();
    opening(100);
    mark("middle");
    middle(100);
    mark("rest");
    rest(200);
    mark("ending");
    pthread_create(&helper, NULL, help, NULL);
    pthread_join(helper, NULL);
    for (off_t i = 0; i < BLOCKS; i++)
        if (pread(fd, block, sizeof(block), i * BLOCK_BYTES) < 0)
            abort();
}

/* The passes of the child are out of step with its parent's. */
static void alternate(void)
{
    pid_t child = fork();

    if (!child)
        rest(20);
    for (int i = 0; i < 4; i++) {
        ais_phase_begin("load");
        opening(20);
        ais_phase_end("load");
        ais_phase_begin("step");
        middle(20);
        ais_phase_end("step");
    }
    if (child)
        waitpid(child, NULL, 0);
}

static void overlap(void)
{
    ais_phase_begin("outer");
    ais_phase_begin("first");
    opening(20);
    ais_phase_begin("second");
    middle(20);
    ais_phase_end("first");
    ending(20);
    ais_phase_end("second");
    ais_phase_end("outer");
}

static void *idle(void *unused)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;

    pthread_mutex_lock(&mutex);
    for (;;) {
        int64_t end_ns = now_on(CLOCK_REALTIME) + 250 * MILLISECOND_NS;

        pthread_cond_timedwait(&never, &mutex,
                               &(struct timespec){end_ns / 1000000000, end_ns % 1000000000});
    }
    return unused;
}

static KEPT void commit(int fd)
{
    mark("sync");
    fsync(fd);
    mark("synced");
}

static void one_slow_call(int fd)
{
    pthread_t thread;

    for (int i = 0; i < IDLE_THREADS; i++)
        pthread_create(&thread, NULL, idle, NULL);
    for (int i = 0; i < 1000000; i++) {
        if (lseek(fd, 0, SEEK_SET) < 0)
            abort();
        if (i == 600000)
            commit(fd);
    }
    rest(300);
}

int main(int argc, char **argv)
{
    const char *play = argc > 1 ? argv[1] : "";
    int fd = open("data", O_RDWR | O_CREAT, 0600);

    if (strcmp(play, "alternate") == 0)
        alternate();
    else if (strcmp(play, "overlap") == 0)
        overlap();
    else if (strcmp(play, "slow-call") == 0)
        one_slow_call(fd);
    else if (strcmp(play, "after-exec") == 0)
        ending(100);
    else
        three_acts(fd);
    if (strcmp(play, "killed") == 0)
        raise(SIGKILL);
    if (strcmp(play, "exec") == 0) {
        mark("exec");
        execl(argv[0], argv[0], "after-exec", NULL);
    }
    return 0;
}
