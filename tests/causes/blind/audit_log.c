// Three clerks append to one audit log, which is synced under its mutex.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
static int log_fd;
static double deadline;

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

static void audit(long order)
{
    pthread_mutex_lock(&log_mutex);
    dprintf(log_fd, "order %ld accepted\n", order);
    fdatasync(log_fd); // CAUSE
    pthread_mutex_unlock(&log_mutex);
}

static void *clerk(void *unused)
{
    for (long order = 0; now() < deadline; order++)
        audit(order);
    return unused;
}

int main(void)
{
    pthread_t clerks[3];
    log_fd = open("audit.log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    deadline = now() + 0.9;
    for (int i = 0; i < 3; i++)
        pthread_create(&clerks[i], NULL, clerk, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(clerks[i], NULL);
}
