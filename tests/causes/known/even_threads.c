/* Healthy: two threads share the work evenly, and hold a mutex only for an instant. */
#include "company.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int finished;

static void *work(void *unused)
{
    for (int i = 0; i < 20; i++) {
        COMPUTE(10);
        pthread_mutex_lock(&lock);
        finished++;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void)
{
    start_idle_threads();
    run_threads(work, 2);
    return finished != 40;
}
