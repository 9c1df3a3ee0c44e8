/* The main thread needs a mutex that a thread in the background holds while it computes. */
#include <semaphore.h>

#include "company.h"

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held;

static void *compact(void *unused)
{
    pthread_mutex_lock(&table_lock);
    sem_post(&is_held);
    COMPUTE(450); /* CAUSE */
    pthread_mutex_unlock(&table_lock);
    return idle_heartbeat(unused);
}

STEP void insert(void)
{
    pthread_mutex_lock(&table_lock); /* WAITS */
    COMPUTE(50);
    pthread_mutex_unlock(&table_lock);
}

int main(void)
{
    start_idle_threads();
    sem_init(&is_held, 0, 0);
    start(compact, 0);
    sem_wait(&is_held);
    insert();
}
