/*
 * Starts a program, or takes a pid, and then reports on it through hipFile's calls.
 *
 *     hipfile-launcher WHEN PROGRAM [ARGUMENT...]
 *     hipfile-launcher WHEN -p PID
 *
 * With "at-once" it connects without delay and reports at the end; with "after-its-end" it connects
 * only then; with "on-connecting" it reports as soon as it has connected.
 */
#include "include_internal/hipfile-stats.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void check(const char *step, hipFileStatsError_t error)
{
    if (error != hipFileStatsSuccess)
        errx(1, "%s gave %d", step, error);
}

int main(int argc, char **argv)
{
    hipFileStatsContext_t *context;
    siginfo_t end;

    if (argc < 3)
        errx(1, "too few arguments");

    pid_t pid = argc == 4 && strcmp(argv[2], "-p") == 0 ? atoi(argv[3]) : fork();

    if (pid == 0) {
        execvp(argv[2], argv + 2);
        err(1, "%s", argv[2]);
    }
    if (strcmp(argv[1], "after-its-end") == 0)
        waitid(P_PID, pid, &end, WEXITED | WNOWAIT);
    check("creating", hipFileStatsCreateContext(&context, pid));
    check("connecting", hipFileStatsConnectToTargetProcess(context));
    if (strcmp(argv[1], "on-connecting") != 0)
        check("polling", hipFileStatsPollTargetProcess(context, true));
    check("reporting", hipFileStatsGenerateReport(context, STDOUT_FILENO));
    hipFileStatsCloseContext(context);
    return 0;
}
