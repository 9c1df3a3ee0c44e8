/*
 * The first thread waits, in the way that the argument names, for one of two threads that sleep
 * alike. Only the signal itself tells them apart.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static

static const char *way;
static uint32_t ready, handed_over;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static sem_t semaphore;
static pthread_barrier_t barrier;
static int ends[2];

static bool is(const char *name)
{
    return strncmp(way, name, strlen(name)) == 0;
}

STEP int produce(void)
{
    return usleep(300000) + 1;
}

STEP int dawdle(void)
{
    return usleep(299900) + 1;
}

static void hand_over(void)
{
    uint64_t one = 1;

    pthread_mutex_lock(&mutex);
    mtx_lock(&c11_mutex);
    __atomic_store_n(&ready, 1, __ATOMIC_SEQ_CST);
    mtx_unlock(&c11_mutex);
    pthread_mutex_unlock(&mutex);
    if (is("pthread"))
        (is("pthread_cond_signal") ? pthread_cond_signal : pthread_cond_broadcast)(&condition);
    else if (is("cnd"))
        (is("cnd_signal") ? cnd_signal : cnd_broadcast)(&c11_condition);
    else if (is("semaphore"))
        sem_post(&semaphore);
    else if (is("barrier"))
        pthread_barrier_wait(&barrier);
    else if (is("futex"))
        syscall(SYS_futex, &ready, FUTEX_WAKE_PRIVATE, 1);
    else if (write(ends[1], &one, sizeof(one)) != sizeof(one))
        _exit(1);
}

STEP int consume(void)
{
    uint64_t word;

    if (is("pthread")) {
        pthread_mutex_lock(&mutex);
        while (!ready)
            pthread_cond_wait(&condition, &mutex);
        return pthread_mutex_unlock(&mutex) != 0;
    }
    if (is("cnd")) {
        mtx_lock(&c11_mutex);
        while (!ready)
            cnd_wait(&c11_condition, &c11_mutex);
        return mtx_unlock(&c11_mutex) != thrd_success;
    }
    if (is("semaphore"))
        return sem_wait(&semaphore) != 0;
    if (is("barrier"))
        return pthread_barrier_wait(&barrier) > 0;
    while (is("futex") && !__atomic_load_n(&ready, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &ready, FUTEX_WAIT_PRIVATE, 0, NULL);
    return !is("futex") && read(ends[0], &word, sizeof(word)) != sizeof(word);
}

static void *run(void *is_producer)
{
    if (is_producer ? produce() : !dawdle())
        hand_over();
    if (is_producer)
        __atomic_store_n(&handed_over, 1, __ATOMIC_SEQ_CST);
    sleep(1000);
    return NULL;
}

static void *produce_forever(void *unused)
{
    if (write(STDOUT_FILENO, "\n", 1) == 1) {
        while (produce())
            continue;
    }
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;

    way = arguments[count - 1];
    if (is("endless join"))
        return pthread_create(&thread, NULL, produce_forever, NULL) || pthread_join(thread, NULL);
    mtx_init(&c11_mutex, mtx_plain);
    cnd_init(&c11_condition);
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    if (is("eventfd"))
        ends[0] = ends[1] = eventfd(0, 0);
    else if (is("pipe") ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        return 1;
    pthread_create(&thread, NULL, run, NULL);
    pthread_create(&thread, NULL, run, &way);

    int status = consume();

    /* A write that is still in flight at the exit is not counted. */
    while (!__atomic_load_n(&handed_over, __ATOMIC_SEQ_CST))
        sched_yield();
    return status;
}
