/* Four threads take turns at a mutex, whose holder sleeps. A few small writes are the decoy. */
#include <fcntl.h>

#include "company.h"

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

STEP void refresh(void)
{
    usleep(30000); /* CAUSE */
}

static void *look_up(void *unused)
{
    for (int i = 0; i < 5; i++) {
        pthread_mutex_lock(&cache_lock);
        refresh();
        pthread_mutex_unlock(&cache_lock);
        COMPUTE(1);
    }
    return unused;
}

int main(void)
{
    int log = open("log", O_WRONLY | O_CREAT, 0600);

    start_idle_threads();
    run_threads(look_up, 4);
    for (int i = 0; i < 1000; i++)
        require(write(log, "done\n", 5) == 5, "log");
}
