#include "witness.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "signals.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#define NAME "rprof-witness"

enum {
    NOBODY = -1,
    ONE_BY_ONE_NS = 10 * 1000 * 1000, /* systemd and Slurm send SIGTERM to each process in turn */
    PATIENCE_MS = 100,
    MOST_TRIES = 20,
};

/* `pkill ais-stats` is for the launcher alone. */
static void change_name(char *const arguments[])
{
    while (arguments[1])
        arguments++;

    size_t room = (size_t)(strchr(*arguments, '\0') - program_invocation_name);

    strncpy(program_invocation_name, NAME, room);
    prctl(PR_SET_NAME, NAME);
}

/* Returns its sender. */
static pid_t take_pending(int signal, long wait_ns)
{
    siginfo_t info;
    sigset_t just_that;

    sigemptyset(&just_that);
    sigaddset(&just_that, signal);
    return sigtimedwait(&just_that, &info, &(struct timespec){0, wait_ns}) == signal ? info.si_pid
                                                                                     : NOBODY;
}

static _Noreturn void answer_questions(int socket)
{
    for (int signal; recv(socket, &signal, sizeof(signal), 0) == sizeof(signal);) {
        pid_t sender = take_pending(signal, signal == SIGTERM ? ONE_BY_ONE_NS : 0);

        send(socket, &sender, sizeof(sender), MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness, char *const arguments[])
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;

    /* A fork with no exit signal, so that a wait for any child passes it over. */
    long pid = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);

    if (pid == 0) {
        close(ends[0]);
        /* The launcher's locks and pipes must end with the launcher. */
        dup2(ends[1], STDIN_FILENO);
        syscall(SYS_close_range, STDIN_FILENO + 1, ~0U, 0);
        change_name(arguments);
        answer_questions(STDIN_FILENO);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        *witness = (struct witness){(pid_t)pid, ends[0]};
}

/* The group may have been stopped, and only the launcher continued. */
static void wake(const struct witness *witness)
{
    kill(witness->pid, SIGCONT);
}

static pid_t ask_for_sender(struct witness *witness, int signal)
{
    struct pollfd answer = {witness->socket, POLLIN};
    pid_t sender;

    send(witness->socket, &signal, sizeof(signal), MSG_NOSIGNAL);
    for (int try = 0; try < MOST_TRIES && poll(&answer, 1, PATIENCE_MS) <= 0; try++)
        wake(witness);
    if (recv(witness->socket, &sender, sizeof(sender), MSG_DONTWAIT) == sizeof(sender))
        return sender;
    kill(witness->pid, SIGKILL);
    witness_dismiss(witness);
    return NOBODY;
}

bool witness_saw(struct witness *witness, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;

    /* Stops and continues cancel one another, there as here, and do no harm twice. */
    if (!witness->pid || is_job_control_stop(number) || number == SIGCONT ||
        (signal->ssi_code != SI_USER && signal->ssi_code != SI_KERNEL) ||
        ask_for_sender(witness, number) != (pid_t)signal->ssi_pid)
        return false;
    /* timeout(1) signals its child and at once the group, which the program would see as one. */
    if (number == SIGTERM && take_pending(number, 0) != NOBODY)
        ask_for_sender(witness, number);
    return true;
}

void witness_dismiss(struct witness *witness)
{
    if (!witness->pid)
        return;
    close(witness->socket);
    wake(witness);
    waitpid(witness->pid, NULL, __WCLONE);
    witness->pid = 0;
}
