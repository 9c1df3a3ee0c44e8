#include "signals.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "complain.h"

bool signals_take(struct signals *signals, bool all)
{
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    static const int of_a_reader[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH, SIGXFSZ, SIGPIPE};
    struct sigaction action;
    sigset_t taken;

    (all ? sigfillset : sigemptyset)(&taken);
    for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
        sigdelset(&taken, faults[i]);
    for (size_t i = 0; i < sizeof(of_a_reader) / sizeof(*of_a_reader); i++)
        sigaddset(&taken, of_a_reader[i]);
    /* A blocked signal arrives even if it is ignored, as under nohup. */
    if (!all && sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        sigdelset(&taken, SIGHUP);
    /* Were SIGCHLD ignored, the kernel would throw the program's status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->original_child_action);
    sigprocmask(SIG_BLOCK, &taken, &signals->original_mask);
    signals->fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
    return signals->fd >= 0 || complain("cannot wait for signals: %s", strerror(errno));
}

bool signals_next(const struct signals *signals, struct signalfd_siginfo *signal)
{
    return read(signals->fd, signal, sizeof(*signal)) == sizeof(*signal);
}

void signals_restore(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

bool signals_should_pass_on(const struct signalfd_siginfo *signal, pid_t program)
{
    pid_t sender = (pid_t)signal->ssi_pid;

    if (signal->ssi_code == SI_USER || signal->ssi_code == SI_QUEUE || signal->ssi_code == SI_TKILL)
        return sender != getpid() && sender != program;
    /*
     * A terminal signals the whole process group, except that a hangup goes to the session's
     * leader. An alarm was set before ais-stats was executed, for what it would become.
     */
    if (signal->ssi_signo == SIGHUP || signal->ssi_signo == SIGCONT)
        return getsid(0) == getpid();
    return signal->ssi_signo == SIGALRM;
}

void signals_stop_self(int signal, pid_t program)
{
    siginfo_t news = {0};
    sigset_t just_that, pending;

    /* Raising the stop would throw away a SIGCONT that the program may yet need. */
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGCONT))
        return;
    sigemptyset(&just_that);
    sigaddset(&just_that, signal);
    /* A SIGCONT cancels the pending signal from here on; one just before shows in the program. */
    raise(signal);
    if (program &&
        waitid(P_PID, (id_t)program, &news, WCONTINUED | WEXITED | WNOHANG | WNOWAIT) == 0 &&
        news.si_pid)
        sigtimedwait(&just_that, NULL, &(struct timespec){0});
    sigprocmask(SIG_UNBLOCK, &just_that, NULL);
    sigprocmask(SIG_BLOCK, &just_that, NULL);
}
