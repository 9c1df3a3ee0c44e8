// Queries wait behind a thread that rebuilds the index under the write lock.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t stale, rebuilding;
static volatile unsigned long table[1024];

static void rebuild(void)
{
    for (long i = 0; i < 60000000; i++)                   // CAUSE
        table[i & 1023] = table[(i - 1) & 1023] * 31 + i; // CAUSE
}

static void *maintainer(void *unused)
{
    while (sem_wait(&stale) == 0) {
        pthread_rwlock_wrlock(&index_lock);
        sem_post(&rebuilding);
        rebuild();
        pthread_rwlock_unlock(&index_lock);
    }
    return unused;
}

static void *heartbeat(void *unused)
{
    while (usleep(20000) == 0)
        ;
    return unused;
}

int main(void)
{
    pthread_t thread;
    unsigned long sum = 0;
    sem_init(&stale, 0, 0);
    sem_init(&rebuilding, 0, 0);
    pthread_create(&thread, NULL, maintainer, NULL);
    pthread_create(&thread, NULL, heartbeat, NULL);
    for (int query = 0; query < 8; query++) {
        sem_post(&stale);
        sem_wait(&rebuilding);
        pthread_rwlock_rdlock(&index_lock);
        sum += table[query];
        pthread_rwlock_unlock(&index_lock);
    }
    printf("%lu\n", sum);
}
