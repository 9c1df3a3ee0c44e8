/*
 * Written for hipFile's statistics calls alone, and compiled as C and as C++. It starts the
 * program in its arguments late, reports on it twice, and ends with 0 if every call was as
 * expected.
 */
#include <hipfile-stats.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect(int line, hipFileStatsError_t got, int wanted)
{
    if ((int)got == wanted)
        return;
    fprintf(stderr, "line %d: got %d, not %d\n", line, got, wanted);
    exit(EXIT_FAILURE);
}

static void check_arguments(void)
{
    hipFileStatsContext_t *context;

    expect(__LINE__, hipFileStatsCreateContext(NULL, 1), 1);
    expect(__LINE__, hipFileStatsCreateContext(&context, 0), 1);
    expect(__LINE__, hipFileStatsCreateContext(&context, -1), hipFileStatsInvalidArgument);
    expect(__LINE__, hipFileStatsCreateContext(&context, 4194305), 2);
    expect(__LINE__, hipFileStatsConnectToTargetProcess(NULL), hipFileStatsInvalidArgument);
    expect(__LINE__, hipFileStatsPollTargetProcess(NULL, false), hipFileStatsInvalidArgument);
    expect(__LINE__, hipFileStatsGenerateReport(NULL, 1), hipFileStatsInvalidArgument);
    hipFileStatsCloseContext(NULL);

    expect(__LINE__, hipFileStatsCreateContext(&context, getpid()), 0);
    expect(__LINE__, hipFileStatsGenerateReport(context, 1), 4);
    hipFileStatsCloseContext(context);
}

int main(int argc, char **argv)
{
    hipFileStatsContext_t *context;
    int input[2], status;

    check_arguments();
    pid_t pid = argc > 1 && pipe(input) == 0 ? fork() : -1;
    if (pid < 0)
        return EXIT_FAILURE;
    if (pid == 0) {
        dup2(input[0], STDIN_FILENO);
        close(input[1]);
        usleep(100000);
        execvp(argv[1], argv + 1);
        _exit(EXIT_FAILURE);
    }
    expect(__LINE__, hipFileStatsCreateContext(&context, pid), hipFileStatsSuccess);
    expect(__LINE__, hipFileStatsConnectToTargetProcess(context), hipFileStatsSuccess);
    expect(__LINE__, hipFileStatsPollTargetProcess(context, false),
           hipFileStatsTargetProcessNotAccessible);
    expect(__LINE__, hipFileStatsGenerateReport(context, -1), hipFileStatsInvalidArgument);
    expect(__LINE__, hipFileStatsGenerateReport(context, input[0]),
           hipFileStatsReportGenerationFailed);
    expect(__LINE__, hipFileStatsGenerateReport(context, 1), hipFileStatsSuccess);
    close(input[1]);
    expect(__LINE__, hipFileStatsPollTargetProcess(context, true), hipFileStatsSuccess);
    expect(__LINE__, hipFileStatsPollTargetProcess(context, false), hipFileStatsSuccess);
    expect(__LINE__, hipFileStatsGenerateReport(context, 1), hipFileStatsSuccess);
    hipFileStatsCloseContext(context);
    return waitpid(pid, &status, 0) == pid ? EXIT_SUCCESS : EXIT_FAILURE; /* still ours to reap */
}
