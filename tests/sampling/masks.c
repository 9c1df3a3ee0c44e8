/* Programs that block signals, wait for them, and pass their masks on. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../asleep.h"
#include "signalling.h"

static const struct timespec no_time;
static volatile sig_atomic_t calls;

static void count(int signal)
{
    calls += signal != 0;
}

static void *worker(void *unused)
{
    show_state("worker");
    busy(300);
    show_state("worker, later");
    return unused;
}

static void blocked_workers(void)
{
    sigset_t all = block_all();
    pthread_t thread;

    pthread_create(&thread, NULL, worker, NULL);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    pthread_join(thread, NULL);
    show_state("main");
}

static void wait_for_any(void)
{
    static const int sent[] = {SIGURG, SIGWINCH, SIGURG, SIGWINCH};
    sigset_t all = block_all();
    siginfo_t info;

    for (int i = 0; i < 4; i++) {
        busy(75);
        printf("nothing: %d\n", sigtimedwait(&all, &info, &no_time));
        require((i < 2 ? kill(getpid(), sent[i]) : raise(sent[i])) == 0, "kill");
        show_state("sent");
        sigwaitinfo(&all, &info);
        printf("got %d, code %d, from itself %d\n", info.si_signo, info.si_code,
               info.si_pid == getpid());
    }
    show_state("at last");
}

static void send_once_waiting(int signal)
{
    if (fork() == 0) {
        wait_until_asleep(getppid());
        _exit(kill(getppid(), signal));
    }
}

/* As PostgreSQL's latches do. */
static void read_signals(sigset_t set)
{
    struct pollfd readable = {signalfd(-1, &set, SFD_NONBLOCK), POLLIN};
    struct signalfd_siginfo info;

    sigprocmask(SIG_BLOCK, &set, NULL);
    for (int i = 0; i < 3; i++) {
        busy(100);
        printf("nothing: %zd\n", read(readable.fd, &info, sizeof(info)));
        send_once_waiting(SIGURG);
        printf("poll: %d\n", poll(&readable, 1, -1));
        require(read(readable.fd, &info, sizeof(info)) > 0, "read");
        printf("got %u\n", info.ssi_signo);
        wait(NULL);
    }
}

static void signalfd_for_one(void)
{
    read_signals(only(SIGURG));
}

static void signalfd_for_all(void)
{
    sigset_t set;

    sigfillset(&set);
    sigdelset(&set, SIGCHLD);
    read_signals(set);
}

static int suspend(int how, const sigset_t *mask)
{
    if (how == 0)
        return sigsuspend(mask);
    return how == 1 ? ppoll(NULL, 0, NULL, mask) : pselect(0, NULL, NULL, NULL, NULL, mask);
}

static void let_through(void)
{
    sigset_t all = block_all();

    signal(SIGURG, count);
    signal(SIGWINCH, count);
    /* First while it waits, then before. */
    for (int round = 0; round < 12; round++) {
        int signal = round % 6 < 3 ? SIGURG : SIGWINCH;
        sigset_t mask = all;

        sigdelset(&mask, signal);
        busy(25);
        if (round >= 6)
            raise(signal);
        else
            send_once_waiting(signal);
        printf("calls %d,", calls);
        printf(" result %d,", suspend(round % 3, &mask));
        printf(" errno %d, calls %d\n", errno, calls);
        wait(NULL);
    }
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    show_state("at last");
}

static sigjmp_buf home;

static void block_and_leave(int signal)
{
    block_all();
    if (signal == SIGUSR2)
        siglongjmp(home, 1);
}

static void restored_unseen(void)
{
    signal(SIGURG, count);
    signal(SIGUSR1, block_and_leave);
    signal(SIGUSR2, block_and_leave);
    raise(SIGUSR1);
    show_state("after a return");
    if (!sigsetjmp(home, 1))
        raise(SIGUSR2);
    show_state("after a jump");
    raise(SIGURG);
    printf("calls %d\n", calls);
    busy(300);
}

static void show_inheritance(void)
{
    struct sigaction action;

    sigaction(SIGURG, NULL, &action);
    printf("ignored %d\n", action.sa_handler == SIG_IGN);
    show_state("new image");
}

static void pass_on(void)
{
    char *arguments[] = {"masks", "show-inheritance", NULL};
    sigset_t none = {0};
    pid_t child;

    signal(SIGURG, SIG_IGN);
    block_all();
    busy(100);
    posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ);
    wait(NULL);
    for (int unblock = 0; unblock < 2; unblock++) {
        // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
        if (vfork() == 0) {
            sigprocmask(unblock ? SIG_SETMASK : SIG_BLOCK, &none, NULL);
            execv("/proc/self/exe", arguments);
            _exit(1);
        }
        // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
        wait(NULL);
    }
    execv("/nonexistent", arguments);
    show_state("after a failed exec");
    busy(200);
    execv("/proc/self/exe", arguments);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"blocked-workers", blocked_workers},
        {"wait-for-any", wait_for_any},
        {"signalfd-for-one", signalfd_for_one},
        {"signalfd-for-all", signalfd_for_all},
        {"let-through", let_through},
        {"restored-unseen", restored_unseen},
        {"pass-on", pass_on},
        {"show-inheritance", show_inheritance},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
