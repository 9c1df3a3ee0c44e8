/* The main thread consumes from a queue, which a sleeping producer fills. */
#include "company.h"

enum {
    ITEMS = 20
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_item = PTHREAD_COND_INITIALIZER;
static int produced;

static void *produce(void *unused)
{
    for (int i = 0; i < ITEMS; i++) {
        usleep(35000); /* CAUSE */
        pthread_mutex_lock(&lock);
        produced++;
        pthread_cond_signal(&has_item);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void)
{
    start_idle_threads();
    start(produce, 0);
    for (int i = 0; i < ITEMS; i++) {
        pthread_mutex_lock(&lock);
        while (produced <= i)
            pthread_cond_wait(&has_item, &lock); /* WAITS */
        pthread_mutex_unlock(&lock);
        COMPUTE(3);
    }
}
