#include "view/outcome.h"

#include <signal.h>
#include <stdio.h>

enum {
    LISTED_OUTCOMES = 4,
    LISTED_RUNS = 8, /* for each outcome */
};

/* The runs that failed in one way. */
struct failure {
    const struct ais_process *earliest;
    ais_id count;
};

struct ais_words outcome_of(const struct ais_process *process)
{
    static const char *const names[] = {
        [SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGQUIT] = "QUIT", [SIGILL] = "ILL",
        [SIGTRAP] = "TRAP", [SIGABRT] = "ABRT", [SIGBUS] = "BUS",   [SIGFPE] = "FPE",
        [SIGKILL] = "KILL", [SIGUSR1] = "USR1", [SIGSEGV] = "SEGV", [SIGUSR2] = "USR2",
        [SIGPIPE] = "PIPE", [SIGALRM] = "ALRM", [SIGTERM] = "TERM", [SIGXCPU] = "XCPU",
        [SIGXFSZ] = "XFSZ", [SIGSYS] = "SYS",
    };
    struct ais_words words;
    size_t signal = (size_t)process->signal;

    if (process->state == AIS_EXITED && process->exit_code >= 0)
        snprintf(words.text, sizeof(words.text), "exited %d", process->exit_code);
    else if (process->state != AIS_KILLED)
        snprintf(words.text, sizeof(words.text), "%s", ais_state_name(process->state));
    else if (signal < sizeof(names) / sizeof(names[0]) && names[signal])
        snprintf(words.text, sizeof(words.text), "killed by SIG%s", names[signal]);
    else
        snprintf(words.text, sizeof(words.text), "killed by signal %d", process->signal);
    return words;
}

/* The first process of a run or rank that failed; else NULL. */
static const struct ais_process *failed_process(const struct view *view, const struct ais_run *run)
{
    const struct ais_process *process = ais_profile_row(view->profile, AIS_PROCESSES, run->process);

    return process && (process->state == AIS_KILLED || process->exit_code > 0) ? process : NULL;
}

static bool ended_alike(const struct ais_process *a, const struct ais_process *b)
{
    return a->exit_code == b->exit_code && a->signal == b->signal;
}

static bool is_among(const struct ais_process *process, const struct failure *failures,
                     size_t count)
{
    while (count && !ended_alike(process, failures[count - 1].earliest))
        count--;
    return count;
}

/* The earliest way of failing that is not among the `count` known. */
static struct failure next_failure(const struct view *view, const struct failure *known,
                                   size_t count)
{
    struct failure next = {0};

    for (ais_id i = 0; i < view_peers(view); i++) {
        const struct ais_process *process = failed_process(view, view_peer(view, i));

        if (process && !is_among(process, known, count) &&
            (!next.earliest || process->end_ns < next.earliest->end_ns))
            next.earliest = process;
    }
    for (ais_id i = 0; next.earliest && i < view_peers(view); i++) {
        const struct ais_process *process = failed_process(view, view_peer(view, i));

        next.count += process && ended_alike(process, next.earliest);
    }
    return next;
}

static void add_failure(struct buffer *text, const struct view *view, const struct failure *failure)
{
    ais_id listed = 0;

    buffer_add_text(text, view->ranks ? "rank" : "pid");
    buffer_add_text(text, failure->count > 1 ? "s" : "");
    for (ais_id i = 0; i < view_peers(view) && listed < LISTED_RUNS; i++) {
        const struct ais_run *run = view_peer(view, i);
        const struct ais_process *process = failed_process(view, run);

        if (!process || !ended_alike(process, failure->earliest))
            continue;
        buffer_add_text(text, listed++ ? ", " : " ");
        if (run->rank < 0 && view->ranks)
            buffer_format(text, "none (pid %d)", process->pid);
        else
            buffer_format(text, "%d", run->rank < 0 ? process->pid : run->rank);
    }
    if (listed < failure->count)
        buffer_format(text, " and %s more", ais_count(failure->count - listed).text);
    buffer_format(text, " %s", outcome_of(failure->earliest).text);
}

void outcome_add_failures(struct buffer *text, const struct view *view)
{
    struct failure failures[LISTED_OUTCOMES];
    ais_id failed = 0, told = 0;

    for (ais_id i = 0; i < view_peers(view); i++)
        failed += failed_process(view, view_peer(view, i)) != NULL;
    if (!failed || view->launchers + view_peers(view) < 2)
        return;
    buffer_format(
        text, "%s of %s %s%s failed: ", ais_count(failed).text, ais_count(view_peers(view)).text,
        view->ranks == view_peers(view) ? "rank" : "run", view_peers(view) == 1 ? "" : "s");
    for (size_t i = 0; i < LISTED_OUTCOMES; i++) {
        failures[i] = next_failure(view, failures, i);
        if (!failures[i].earliest)
            break;
        told += failures[i].count;
        buffer_add_text(text, i ? "; " : "");
        add_failure(text, view, &failures[i]);
    }
    if (told < failed)
        buffer_format(text, "; %s in other ways", ais_count(failed - told).text);
    buffer_add_text(text, ".");
}
