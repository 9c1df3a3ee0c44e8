/*
 * Does what its arguments say, one after another:
 *   write PATH N   appends N bytes        ready     prints its pid
 *   wait           reads a byte of stdin  exit N    raise N
 *   catch N        prints each signal N   touch N   dirties N MiB
 *   spin N         burns N ms of CPU      fork ... end   a child does these steps
 *   reap           waits for a child
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void on_signal(int number)
{
    char line[] = {'s', 'i', 'g', (char)('0' + number / 10), (char)('0' + number % 10), '\n'};

    if (write(STDOUT_FILENO, line, sizeof(line)) < 0)
        _exit(EXIT_FAILURE);
}

static void append(const char *path, size_t bytes)
{
    static const char zeros[1 << 20];
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);

    if (bytes > sizeof(zeros) || write(fd, zeros, bytes) != (ssize_t)bytes)
        abort();
    close(fd);
}

static void spin(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static int act_with_number(const char *verb, long number)
{
    if (strcmp(verb, "exit") == 0)
        exit((int)number);
    else if (strcmp(verb, "raise") == 0)
        raise((int)number);
    else if (strcmp(verb, "catch") == 0)
        sigaction((int)number, &(struct sigaction){.sa_handler = on_signal}, NULL);
    else if (strcmp(verb, "spin") == 0)
        spin(number);
    else if (strcmp(verb, "touch") != 0 ||
             mmap(NULL, (size_t)number << 20, PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
        abort();
    return 1;
}

/* Returns how many arguments the step took. */
static int act(char **step)
{
    char byte;
    int length = 0;

    if (strcmp(*step, "write") == 0 && step[1] && step[2]) {
        append(step[1], (size_t)atol(step[2]));
        return 2;
    }
    if (strcmp(*step, "ready") == 0)
        dprintf(STDOUT_FILENO, "%d\n", getpid());
    else if (strcmp(*step, "wait") == 0)
        while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
            continue;
    else if (strcmp(*step, "reap") == 0)
        wait(NULL);
    else if (strcmp(*step, "end") == 0)
        exit(EXIT_SUCCESS);
    else if (strcmp(*step, "fork") == 0)
        for (pid_t child = fork(); child && step[length] && strcmp(step[length], "end") != 0;)
            length++;
    else
        return act_with_number(*step, step[1] ? atol(step[1]) : 0);
    return length;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        i += act(argv + i);
    return EXIT_SUCCESS;
}
