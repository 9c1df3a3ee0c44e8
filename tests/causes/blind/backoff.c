// Backs off until a file appears, which it never does. A background thread warms a cache that
// nobody waits for.
#include <pthread.h>
#include <sys/select.h>
#include <unistd.h>

static void *warm_cache(void *unused)
{
    for (volatile unsigned long x = 1; x; x += 2)
        ;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, warm_cache, NULL);
    for (long delay = 15000; delay < 500000 && access("licence.key", R_OK); delay *= 2)
        select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = delay}); // CAUSE
}
