/* Readers wait for a writer, which asks a slow server while it holds the lock. */
#include <semaphore.h>

#include "company.h"

static pthread_rwlock_t settings_lock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t is_held;

static void *reload(void *unused)
{
    int server = connect_to("slow.sock");
    char byte = 0;

    pthread_rwlock_wrlock(&settings_lock);
    sem_post(&is_held);
    for (int i = 0; i < 6; i++) {
        send(server, &byte, 1, 0);
        recv(server, &byte, 1, 0); /* CAUSE */
    }
    pthread_rwlock_unlock(&settings_lock);
    return idle_heartbeat(unused);
}

static void *serve(void *unused)
{
    pthread_rwlock_rdlock(&settings_lock);
    COMPUTE(15);
    pthread_rwlock_unlock(&settings_lock);
    return unused;
}

int main(void)
{
    start_idle_threads();
    sem_init(&is_held, 0, 0);
    start(reload, 0);
    sem_wait(&is_held);
    run_threads(serve, 3);
}
