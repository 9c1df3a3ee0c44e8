/* Programs that wait while another process sends them signals that are ignored by default. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <threads.h>
#include <unistd.h>

#include "signalling.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    WAIT_MS = 30,
    WAYS = 13,
};

/* So often that a wait which began anew each time would never end. */
static void be_pestered(int signal)
{
    pid_t parent = getpid();

    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent && kill(parent, signal) == 0)
        usleep(2000);
    _exit(0);
}

static int wait_in(int way, const sigset_t *mask)
{
    struct timespec time = {0, WAIT_MS * MS};
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + WAIT_MS * MS;
    sigset_t never = only(SIGUSR2);
    struct epoll_event event;

    switch (way) {
    case 0:
        return poll(NULL, 0, WAIT_MS);
    case 1:
        return ppoll(NULL, 0, &time, mask);
    case 2:
        return select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_MS * 1000L});
    case 3:
        return pselect(0, NULL, NULL, NULL, &time, mask);
    case 4:
        return epoll_wait(epoll_create1(0), &event, 1, WAIT_MS);
    case 5:
        return epoll_pwait(epoll_create1(0), &event, 1, WAIT_MS, mask);
    case 6:
        return nanosleep(&time, &time);
    case 7:
        return clock_nanosleep(CLOCK_REALTIME, 0, &time, NULL);
    case 8:
        time = (struct timespec){deadline / (1000 * MS), deadline % (1000 * MS)};
        return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
    case 9:
        return thrd_sleep(&time, NULL);
    case 10:
        return usleep(WAIT_MS * 1000);
    case 11:
        return sigtimedwait(&never, NULL, &time);
    default:
        return (int)sleep(1);
    }
}

static void wait_in_every_way(const sigset_t *mask)
{
    be_pestered(SIGURG);
    be_pestered(SIGWINCH);
    for (int way = 0; way < WAYS; way++) {
        uint64_t start = clock_ns(CLOCK_MONOTONIC);

        errno = EDOM;

        int result = wait_in(way, mask), error = errno;

        printf("%d: result %d, errno %d, long enough %d\n", way, result, error,
               clock_ns(CLOCK_MONOTONIC) - start >= WAIT_MS * MS);
    }
}

static void no_handlers(void)
{
    wait_in_every_way(&(sigset_t){0});
}

static void compute(int signal)
{
    spend(signal ? 20 * MS : 0);
}

static void all_blocked(void)
{
    sigset_t all = block_all();

    signal(SIGTERM, compute);
    wait_in_every_way(&all);
}

/* The handler is sampled, and is gone when the call returns. Its interruption is the program's. */
static void one_shot_handler(void)
{
    sigset_t none = {0};

    block_all();
    for (int i = 0; i < 2; i++) {
        int signal = i ? SIGURG : SIGUSR1;

        sysv_signal(signal, compute);
        raise(signal);
        printf("result %d\n", ppoll(NULL, 0, &(struct timespec){.tv_sec = 5}, &none));
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"no-handlers", no_handlers},
        {"all-blocked", all_blocked},
        {"one-shot-handler", one_shot_handler},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
