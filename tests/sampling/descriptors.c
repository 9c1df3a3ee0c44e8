/* Counts the times that a call on descriptors notices the start of another thread's sampling. */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum {
    THREADS = 1000,
};

static int source, lowest;
static bool finished;

static void *do_nothing(void *unused)
{
    return unused;
}

static void *start_threads(void *unused)
{
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;

        require(pthread_create(&thread, NULL, do_nothing, NULL) == 0, "pthread_create");
        pthread_join(thread, NULL);
    }
    __atomic_store_n(&finished, true, __ATOMIC_RELAXED);
    return unused;
}

static void count_surprises(bool (*goes_as_expected)(void))
{
    pthread_t starter;
    unsigned surprises = 0;

    source = open("/dev/null", O_RDONLY);
    lowest = dup(source);
    close(lowest);
    require(pthread_create(&starter, NULL, start_threads, NULL) == 0, "pthread_create");
    while (!__atomic_load_n(&finished, __ATOMIC_RELAXED))
        surprises += !goes_as_expected();
    pthread_join(starter, NULL);
    printf("%u surprises\n", surprises);
}

static bool is_lowest_and_intact(int fd)
{
    bool intact = fcntl(fd, F_GETOWN) == 0;

    return close(fd) == 0 && intact && fd == lowest;
}

static bool replace(void)
{
    return is_lowest_and_intact(dup2(source, lowest));
}

static bool duplicate(void)
{
    return is_lowest_and_intact(dup(source));
}

static bool make_pipe(void)
{
    int ends[2];

    require(pipe(ends) == 0, "pipe");
    close(ends[1]);
    return is_lowest_and_intact(ends[0]);
}

static bool make_child(void)
{
    int status = -1;
    pid_t child = fork();

    if (child == 0)
        _exit(fcntl(lowest, F_GETFD) >= 0);
    waitpid(child, &status, 0);
    return status == 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*call)(void);
    } calls[] = {{"dup2", replace}, {"dup", duplicate}, {"pipe", make_pipe}, {"fork", make_child}};

    for (size_t i = 0; argc > 1 && i < sizeof(calls) / sizeof(*calls); i++) {
        if (strcmp(calls[i].name, argv[1]) == 0)
            count_surprises(calls[i].call);
    }
    return 0;
}
