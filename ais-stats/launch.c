/* ais-stats PROGRAM: stands in for the program towards its parent, and reports when it ends. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "complain.h"
#include "follow.h"
#include "live/live.h"
#include "modes.h"
#include "outputs.h"
#include "perf_warmup.h"
#include "program.h"
#include "witness.h"

/* A program may answer Ctrl-Z by tidying up and then raising SIGSTOP. */
#define TIDYING_NS SECOND_NS

struct launch {
    struct following following; /* first, so that a handler can find the rest */
    struct rlimit descriptor_limit;
    bool ended;
    int status;
    struct witness witness;
    int told_to_stop; /* the stop signal that the launcher has had since it last went on, or 0 */
    uint64_t told_ns;
    int stopped_by; /* the signal that the program is stopped by, or 0 */
};

/* As PID 1, or with --wait-all, the children include orphans. */
static void reap_children(struct launch *launch)
{
    struct following *following = &launch->following;

    for (;;) {
        siginfo_t child = {0};
        int status;

        if (waitid(P_ALL, 0, &child, WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT) < 0 ||
            !child.si_pid)
            return;
        if (child.si_code == CLD_STOPPED || child.si_code == CLD_CONTINUED) {
            if (child.si_pid == following->pid)
                launch->stopped_by = child.si_code == CLD_STOPPED ? child.si_status : 0;
            waitid(P_PID, (id_t)child.si_pid, &child, WSTOPPED | WCONTINUED | WNOHANG);
            continue;
        }
        ais_launch_child_ended(following->target, child.si_pid);
        if (waitpid(child.si_pid, &status, 0) == following->pid && !launch->ended) {
            launch->ended = true;
            launch->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
}

/* Whether `group` has the terminal. If so, and `heir` is not 0, that group gets it. */
static bool has_terminal(pid_t group, pid_t heir)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool foreground = terminal >= 0 && tcgetpgrp(terminal) == group;

    if (foreground && heir)
        tcsetpgrp(terminal, heir);
    if (terminal >= 0)
        close(terminal);
    return foreground;
}

/*
 * The shell sees only the launcher, which therefore stops when job control has stopped the program,
 * and no sooner: the program may first restore the terminal, or ignore the signal. Whoever stops
 * the program by its own pid will continue it by that pid, and so must not stop the launcher.
 */
static void mirror_stop(struct launch *launch)
{
    int signal = launch->stopped_by;
    bool obeys = launch->told_to_stop && (signal == launch->told_to_stop ||
                                          ais_monotonic_ns() - launch->told_ns < TIDYING_NS);

    /* A program that took the terminal for a group of its own, as a shell does, is the job. */
    pid_t group = getpgid(launch->following.pid);
    bool apart = group != getpgrp();
    bool holds_terminal =
        signal && !launch->ended && (apart || signal == SIGTSTP) && has_terminal(group, 0);

    if (!holds_terminal && !(obeys && (signal || launch->ended)))
        return;
    launch->told_to_stop = 0;
    launch->stopped_by = 0;
    follow_stop_self(&launch->following, is_job_control_stop(signal) ? signal : SIGTSTP);
    if (holds_terminal && apart)
        has_terminal(getpgrp(), group);
}

static void pass_on(struct launch *launch, const struct signalfd_siginfo *signal)
{
    pid_t program = launch->following.pid;
    int number = (int)signal->ssi_signo;

    if ((witness_saw(&launch->witness, signal) && getpgid(program) == getpgrp()) ||
        !signals_should_pass_on(signal, program))
        return;
    if (signal->ssi_code == SI_QUEUE)
        sigqueue(program, number, (union sigval){.sival_ptr = (void *)signal->ssi_ptr});
    else
        kill(program, number);
}

static bool on_signal(struct following *following, const struct signalfd_siginfo *signal)
{
    struct launch *launch = (struct launch *)following;
    int number = (int)signal->ssi_signo;

    if (!launch->ended && number != SIGCHLD)
        pass_on(launch, signal);
    /* With the program gone, there is nobody left to pass a request to end on to. */
    bool go_on = !launch->ended || (number != SIGINT && number != SIGTERM && number != SIGQUIT);
    following->checkpoint_now |= number == SIGTERM;
    if (number == SIGCHLD)
        reap_children(launch);
    if (is_job_control_stop(number) || number == SIGCONT) {
        launch->told_to_stop = number == SIGCONT ? 0 : number;
        launch->told_ns = ais_monotonic_ns();
    }
    if (!launch->ended || is_job_control_stop(number))
        mirror_stop(launch);
    return go_on;
}

static void prepare_child(void *context)
{
    struct launch *launch = context;

    for (char *const *setting = ais_launch_environment(launch->following.target); *setting;)
        putenv(*setting++);
    live_redirect_program(launch->following.live);
    setrlimit(RLIMIT_NOFILE, &launch->descriptor_limit);
    signals_restore(&launch->following.signals);
}

int launch_program(const struct options *options)
{
    struct launch launch = {.following = {.options = options, .on_signal = on_signal}};
    struct following *following = &launch.following;
    struct ais_target_options target_options = options_for_target(options);
    char path[PATH_MAX];
    int status = program_find(options->command[0], path);

    if (status)
        return status;
    const char *agent = find_agent();
    getrlimit(RLIMIT_NOFILE, &launch.descriptor_limit);
    raise_descriptor_limit();
    if (!agent || !outputs_check(options, getpid()) || !signals_take(&following->signals, true) ||
        !live_open(options, &following->live) ||
        !succeeded(ais_launch_prepare(path, options->command, agent, &target_options,
                                      &following->target))) {
        live_close(following->live);
        return EXIT_FAILURE;
    }
    /* Not otherwise, because a daemon can tell who has adopted it. */
    if (options->wait_all)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    status = program_start(path, options->command, prepare_child, &launch, &following->pid);
    if (status) {
        live_close(following->live);
        ais_target_close(following->target);
        return status;
    }
    witness_start(&launch.witness, options->command);
    ais_launch_started(following->target, following->pid);
    perf_warm_up();
    follow(following);
    witness_dismiss(&launch.witness);
    reap_children(&launch);
    status = follow_finish(following);
    return launch.status ? launch.status : status;
}
