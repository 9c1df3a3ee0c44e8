/* The main thread fills a short queue, and is held back by the thread that empties it. */
#include <semaphore.h>

#include "company.h"

enum {
    ITEMS = 25
};

static sem_t room, items;

static void *encode(void *unused)
{
    for (int i = 0; i < ITEMS; i++) {
        sem_wait(&items);
        COMPUTE(20); /* CAUSE */
        sem_post(&room);
    }
    return unused;
}

int main(void)
{
    start_idle_threads();
    sem_init(&room, 0, 2);
    sem_init(&items, 0, 0);

    pthread_t encoder = start(encode, 0);

    for (int i = 0; i < ITEMS; i++) {
        usleep(3000);
        sem_wait(&room);
        sem_post(&items);
    }
    pthread_join(encoder, NULL);
}
