/*
 * victim NANOSECONDS: reads and writes until a timer sends it SIGKILL. A timer interrupts any
 * instruction, where another process's signal mostly waits for the end of a system call.
 */
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "ledger.h"

static struct ledger *ledger;

static void *work(void *argument)
{
    uintptr_t thread = (uintptr_t)argument;
    char block[VICTIM_BYTES] = "", name[] = {(char)('0' + thread), '\0'};
    int fd = open(name, O_RDWR | O_CREAT, 0600);

    for (;;) {
        require(pwrite(fd, block, sizeof(block), 0) == sizeof(block), "pwrite");
        ledger->threads[thread].writes++;
        for (int i = 0; i < 15; i++) {
            require(pread(fd, block, sizeof(block), 0) == sizeof(block), "pread");
            ledger->threads[thread].reads++;
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_t timer;
    pthread_t thread;

    require(argc == 2, "usage: victim NANOSECONDS");
    ledger = ledger_map();

    struct itimerspec life = {.it_value.tv_nsec = strtol(argv[1], NULL, 10)};

    require(timer_create(CLOCK_MONOTONIC, &death, &timer) == 0 &&
                timer_settime(timer, 0, &life, NULL) == 0,
            "cannot set a timer");
    for (uintptr_t i = 1; i < VICTIM_THREADS; i++)
        require(pthread_create(&thread, NULL, work, (void *)i) == 0, "pthread_create");
    work(0);
}
