// The main thread spins on a flag, yielding, while a loader sleeps between attempts.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int loaded;

static void *loader(void *unused)
{
    usleep(800000); // CAUSE
    loaded = 1;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, loader, NULL);
    while (!loaded)
        sched_yield();
    pthread_join(thread, NULL);
}
