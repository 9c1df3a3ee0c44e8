/* Threads that reuse one another's descriptor numbers, with no race of their own. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

static void *append(void *path)
{
    for (int i = 0; i < 300; i++) {
        int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);

        must(write(fd, path, strlen(path)) > 0 && close(fd) == 0);
        usleep(50);
    }
    return NULL;
}

int main(void)
{
    char *paths[] = {"a", "bb", "ccc", "dddd"};
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
        must(pthread_create(&threads[i], NULL, append, paths[i]) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
