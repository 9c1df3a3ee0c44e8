/* What the wrappers of locks and conditions cost. Bare blocks call libc's own functions. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "rounds.h"

enum {
    ROUNDS = 400,
    PAIRS = 50000,
    FIGHTERS = 4,
    FIGHTS = 2500,
    HANDOVERS = 200,
    IDLERS = 1000,
    IDLER_STACK_BYTES = 256 * 1024,
};

struct functions {
    int (*lock)(pthread_mutex_t *);
    int (*read_lock)(pthread_rwlock_t *);
    int (*wait)(pthread_cond_t *, pthread_mutex_t *);
    int (*timed_wait)(pthread_cond_t *, pthread_mutex_t *, const struct timespec *);
    int (*signal)(pthread_cond_t *);
};

static struct functions ways[2] = {
    [true] = {pthread_mutex_lock, pthread_rwlock_rdlock, pthread_cond_wait, pthread_cond_timedwait,
              pthread_cond_signal},
};
static const struct functions *way;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static unsigned turn, parked;
static clockid_t team_clock = CLOCK_MONOTONIC;

static void lock_mutex(bool measured, size_t round, void *context)
{
    static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;

    (void)round, (void)context;
    for (int i = 0; i < PAIRS; i++) {
        ways[measured].lock(&own);
        pthread_mutex_unlock(&own);
    }
}

static void lock_rwlock(bool measured, size_t round, void *context)
{
    static pthread_rwlock_t own = PTHREAD_RWLOCK_INITIALIZER;

    (void)round, (void)context;
    for (int i = 0; i < PAIRS; i++) {
        ways[measured].read_lock(&own);
        pthread_rwlock_unlock(&own);
    }
}

static void signal_nobody(bool measured, size_t round, void *context)
{
    static pthread_cond_t own = PTHREAD_COND_INITIALIZER;

    (void)round, (void)context;
    for (int i = 0; i < PAIRS; i++)
        ways[measured].signal(&own);
}

/* libc refuses this deadline at once, which leaves what the agent adds to any wait. */
static void wait_in_vain(bool measured, size_t round, void *context)
{
    (void)round, (void)context;
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < PAIRS; i++)
        ways[measured].timed_wait(&changed, &mutex, &(struct timespec){.tv_nsec = -1});
    pthread_mutex_unlock(&mutex);
}

static void compute(int steps)
{
    uint64_t state = 1;

    for (int i = 0; i < steps; i++) {
        state = state * 6364136223846793005 + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static void fight(unsigned number)
{
    (void)number;
    for (int i = 0; i < FIGHTS; i++) {
        way->lock(&mutex);
        compute(200);
        pthread_mutex_unlock(&mutex);
        compute(200);
    }
}

static void hand_over(unsigned number)
{
    for (int i = 0; i < HANDOVERS; i++) {
        way->lock(&mutex);
        while (turn != number)
            way->wait(&changed, &mutex);
        turn = !number;
        pthread_mutex_unlock(&mutex);
        way->signal(&changed);
    }
}

/* Threads that last through all rounds, and do each block together with the first. */
struct team {
    void (*work)(unsigned number);
    pthread_barrier_t gate;
    unsigned members;
};

static void take_part(struct team *team, unsigned number)
{
    pthread_barrier_wait(&team->gate);
    team->work(number);
    pthread_barrier_wait(&team->gate);
}

static void *serve(void *argument)
{
    struct team *team = argument;
    unsigned number = __atomic_add_fetch(&team->members, 1, __ATOMIC_RELAXED);

    for (int i = 0; i < 2 * ROUNDS; i++)
        take_part(team, number);
    return NULL;
}

static void lead(bool measured, size_t round, void *team)
{
    (void)round;
    way = &ways[measured];
    take_part(team, 0);
}

static void compare_team(const char *what, void (*work)(unsigned), unsigned size, size_t calls)
{
    struct team team = {work};
    pthread_t threads[FIGHTERS];

    pthread_barrier_init(&team.gate, NULL, size);
    for (unsigned i = 1; i < size; i++)
        pthread_create(&threads[i], NULL, serve, &team);

    struct comparison result = compare_on(team_clock, lead, &team, ROUNDS, size * calls);

    for (unsigned i = 1; i < size; i++)
        pthread_join(threads[i], NULL);
    print_added(what, &result, "1.03 x");
}

static void *idle(void *never)
{
    pthread_mutex_lock(&mutex);
    for (parked++;;)
        pthread_cond_wait(never, &mutex);
    return NULL;
}

static long switches_in_a_second(void)
{
    struct rusage start, end;

    getrusage(RUSAGE_SELF, &start);
    sleep(1);
    getrusage(RUSAGE_SELF, &end);
    return end.ru_nvcsw + end.ru_nivcsw - start.ru_nvcsw - start.ru_nivcsw;
}

static void park_threads(void)
{
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, IDLER_STACK_BYTES);
    for (int i = 0; i < IDLERS; i++) {
        if (pthread_create(&thread, &small, idle, &never))
            errx(1, "cannot make %d threads", IDLERS);
    }
    while (__atomic_load_n(&parked, __ATOMIC_RELAXED) < IDLERS)
        usleep(10000);
    printf("%d idle threads: %ld wake-ups in a second, the sleeper's own among them; target: 1\n",
           IDLERS, switches_in_a_second());
}

/* With the argument "cpu", teams are timed in CPU time, which a crowded machine blurs less. */
int main(int argc, char **argv)
{
    void *libc = dlopen("libpthread.so.0", RTLD_NOW);

    need_agent();
    if (argc > 1 && strcmp(argv[1], "cpu") == 0)
        team_clock = CLOCK_PROCESS_CPUTIME_ID;
    ways[false] =
        (struct functions){dlsym(libc, "pthread_mutex_lock"), dlsym(libc, "pthread_rwlock_rdlock"),
                           dlsym(libc, "pthread_cond_wait"), dlsym(libc, "pthread_cond_timedwait"),
                           dlsym(libc, "pthread_cond_signal")};
    if (!ways[false].lock || ways[false].lock == ways[true].lock ||
        ways[false].wait == ways[true].wait)
        errx(1, "cannot tell libc's functions from the agent's");

    compare_team("4 threads on one mutex, for each lock", fight, FIGHTERS, FIGHTS);
    compare_team("Work handed back and forth, each way", hand_over, 2, HANDOVERS);

    struct comparison result = compare(lock_mutex, NULL, ROUNDS, PAIRS);

    print_added("A free mutex, lock and unlock", &result, "1 ns");
    result = compare(lock_rwlock, NULL, ROUNDS, PAIRS);
    print_added("A free rwlock, lock and unlock", &result, "1 ns");
    result = compare(signal_nobody, NULL, ROUNDS, PAIRS);
    print_added("A signal for which nobody waits", &result, "none");
    result = compare(wait_in_vain, NULL, ROUNDS / 4, PAIRS);
    print_added("Any wait", &result, "none");
    park_threads();
    compare_team("Work handed back and forth beside those", hand_over, 2, HANDOVERS);
    return 0;
}
