/* Threads that hold locks while others want them. */
#include <netinet/in.h>
#include <pthread.h>

#include "clocked.h"

enum {
    THREADS = 4,
};

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all_done;
static uint64_t waited_ns;

static __attribute__((noinline)) void compute(uint64_t time_ns)
{
    struct timespec used;
    uint64_t until_ns = 0, used_ns;

    do {
        for (volatile int i = 0; i < 2000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        used_ns = (uint64_t)used.tv_sec * 1000000000 + used.tv_nsec;
        until_ns = until_ns ? until_ns : used_ns + time_ns;
    } while (used_ns < until_ns);
}

static __attribute__((noinline)) void nap(long us)
{
    clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, us * 1000}, NULL);
}

static __attribute__((noinline)) void take_first(void)
{
    uint64_t start_ns = now_ns();

    pthread_mutex_lock(&first);
    __atomic_fetch_add(&waited_ns, now_ns() - start_ns, __ATOMIC_RELAXED);
}

static void *sleep_inside(void *unused)
{
    for (int i = 0; i < 30; i++) {
        take_first();
        getppid();
        nap(3000);
        pthread_mutex_unlock(&first);
        compute(200 * 1000);
    }
    return unused;
}

static void *compute_inside(void *unused)
{
    for (int i = 0; i < 10; i++) {
        take_first();
        compute(8000 * 1000);
        pthread_mutex_unlock(&first);
        nap(2000);
    }
    return unused;
}

/* Each wait is far too short to be sure of a sample. */
static void *briefly(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        take_first();
        nap(20);
        pthread_mutex_unlock(&first);
        nap(20);
    }
    return unused;
}

static void *healthy(void *unused)
{
    for (int i = 0; i < 50; i++) {
        take_first();
        pthread_mutex_unlock(&first);
        compute(1000 * 1000);
    }
    return unused;
}

/* As workers do that share the end of a channel. */
static void *queue_for_work(void *unused)
{
    for (int i = 0; i < 10; i++) {
        struct timespec until = after_ms(CLOCK_REALTIME, 10);

        take_first();
        pthread_mutex_lock(&second);
        pthread_cond_timedwait(&never, &second, &until);
        pthread_mutex_unlock(&second);
        pthread_mutex_unlock(&first);
    }
    return unused;
}

/* None ends before all have had their turn, so the first thread stays in one join. */
static void *take_turns(void *unused)
{
    take_first();

    struct timespec until = after_ms(CLOCK_REALTIME, 300);

    pthread_mutex_lock(&second);
    pthread_cond_timedwait(&never, &second, &until);
    pthread_mutex_unlock(&second);
    pthread_mutex_unlock(&first);
    pthread_barrier_wait(&all_done);
    return unused;
}

/* As the workers of a server do that take turns at its port. */
static void *queue_for_clients(void *unused)
{
    struct sockaddr_in here = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int port = socket(AF_INET, SOCK_STREAM, 0);

    setsockopt(port, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 10000}, sizeof(struct timeval));
    if (bind(port, (struct sockaddr *)&here, sizeof(here)) != 0 || listen(port, 1) != 0)
        abort();
    for (int i = 0; i < 10; i++) {
        take_first();
        if (accept(port, NULL, NULL) >= 0)
            abort();
        pthread_mutex_unlock(&first);
    }
    return unused;
}

static void together(void *(*work)(void *))
{
    pthread_t threads[THREADS];

    pthread_barrier_init(&all_done, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%llu\n", (unsigned long long)waited_ns);
}

/* These two reach the wrapper from the same place, and at the same depth. */
static __attribute__((noinline)) void by_the_long_way(void)
{
    nap(20000);
}

static __attribute__((noinline)) void by_the_short_way(void)
{
    nap(5000);
}

static void two_ways(void)
{
    uint64_t long_ns = 0, short_ns = 0;

    for (int i = 0; i < 10; i++) {
        uint64_t start_ns = now_ns();

        by_the_long_way();

        uint64_t middle_ns = now_ns();

        by_the_short_way();
        long_ns += middle_ns - start_ns;
        short_ns += now_ns() - middle_ns;
    }
    printf("%llu %llu\n", (unsigned long long)long_ns, (unsigned long long)short_ns);
}

static pid_t started(void *(*work)(void *), pthread_t *thread)
{
    pid_t tid = 0;

    pthread_create(thread, NULL, work, &tid);
    while (!__atomic_load_n(&tid, __ATOMIC_ACQUIRE))
        sched_yield();
    wait_until_asleep(tid);
    return tid;
}

static void *want_first(void *tid)
{
    __atomic_store_n((pid_t *)tid, own_tid(), __ATOMIC_RELEASE);
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);
    return NULL;
}

/* The mutex changes hands while one of the two waits, and its new holder then hangs. */
static void hang(void)
{
    pthread_t one, other;

    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);

    pid_t winner = started(want_first, &one), loser = started(want_first, &other);

    printf("%d %d %d\n", getpid(), winner, loser);
    fflush(stdout);
    pthread_mutex_unlock(&first);
    pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*work)(void *);
    } teams[] = {
        {"sleep-inside", sleep_inside},
        {"compute-inside", compute_inside},
        {"briefly", briefly},
        {"healthy", healthy},
        {"queue-for-work", queue_for_work},
        {"take-turns", take_turns},
        {"queue-for-clients", queue_for_clients},
    };

    if (argc != 2)
        return 2;
    fprintf(stderr, "%p", (void *)&first);
    for (size_t i = 0; i < sizeof(teams) / sizeof(*teams); i++) {
        if (strcmp(argv[1], teams[i].name) == 0)
            together(teams[i].work);
    }
    if (strcmp(argv[1], "two-ways") == 0)
        two_ways();
    if (strcmp(argv[1], "hang") == 0)
        hang();
    return 0;
}
