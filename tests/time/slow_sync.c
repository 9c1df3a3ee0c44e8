/* Stands for storage on which a sync takes 200 ms. */
#include <time.h>
#include <unistd.h>

int fsync(int fd)
{
    (void)fd;
    return nanosleep(&(struct timespec){.tv_nsec = 200 * 1000 * 1000}, NULL);
}
