/* Threads write to one descriptor while the file behind it is changed, as when a log is rotated. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

enum {
    WRITERS = 3,
    ROTATIONS = 300,
    FLAGS = O_WRONLY | O_CREAT | O_APPEND,
    CLOSE_RANGE_NUMBER = 436,
};

static FILE *log_stream;
static int log_fd;
static atomic_bool done;
static bool locking;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *write_lines(void *unused)
{
    for (unsigned count = 1; !done; count++) {
        if (locking)
            pthread_mutex_lock(&lock);
        (void)!write(log_fd, "a line\n", 7); /* which fails between a close and an open */
        if (locking)
            pthread_mutex_unlock(&lock);
        if (count % 64 == 0)
            usleep(1);
    }
    return unused;
}

static void rotate(const char *how, const char *path)
{
    if (strncmp(how, "dup", 3) == 0) {
        int fd = open(path, FLAGS, 0600);

        must((how[3] == '2' ? dup2(fd, log_fd) : dup3(fd, log_fd, 0)) == log_fd && close(fd) == 0);
    } else if (strcmp(how, "freopen") == 0) {
        must(freopen(path, "a", log_stream) && fileno(log_stream) == log_fd);
    } else {
        if (strcmp(how, "close") == 0 || syscall(CLOSE_RANGE_NUMBER, log_fd, log_fd, 0) != 0)
            must(close(log_fd) == 0);
        must(open(path, FLAGS, 0600) == log_fd);
    }
}

/* rotation HOW [locking] */
int main(int count, char **arguments)
{
    pthread_t writers[WRITERS];

    must(count > 1 && (log_stream = fopen("first", "a")));
    log_fd = fileno(log_stream);
    locking = count > 2;
    for (int i = 0; i < WRITERS; i++)
        must(pthread_create(&writers[i], NULL, write_lines, NULL) == 0);
    for (int i = 0; i < ROTATIONS; i++) {
        char path[16];

        snprintf(path, sizeof(path), "log%d", i);
        usleep(100);
        pthread_mutex_lock(&lock);
        rotate(arguments[1], path);
        pthread_mutex_unlock(&lock);
    }
    done = true;
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
    return 0;
}
