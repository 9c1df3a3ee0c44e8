#include "outside/permissions.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "proc/proc.h"

/* 0 if the kernel has no such setting. */
static int setting(const char *name)
{
    char path[64], text[16] = "";

    snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);

    FILE *file = fopen(path, "re");
    int value = file && fgets(text, sizeof(text), file) ? atoi(text) : 0;

    if (file)
        fclose(file);
    return value;
}

static const char *tracing_remedy(int pid)
{
    int scope = setting("yama/ptrace_scope");

    if (scope > 2)
        return "kernel.yama.ptrace_scope is 3, which only a reboot undoes";
    if (geteuid() == 0)
        return "start the container with `docker run --cap-add SYS_PTRACE`";
    /* Yama leaves the right to read, which a process that is not dumpable withholds. */
    if (scope && proc_namespace(pid, "pid"))
        return "run `sudo sysctl kernel.yama.ptrace_scope=0`";
    return "no kernel.yama.ptrace_scope allows that for this process, so run `sudo ais-stats`";
}

void gap_for_tracing(struct ais_profile *profile, int pid, unsigned threads)
{
    profile_gap(profile, "threads-unreadable", threads,
                "the system calls and stacks of some blocked threads may not be read, so they have "
                "only a rough cause, and a deadlock may be missed; %s",
                tracing_remedy(pid));
}

/* A seccomp filter answers EPERM, and the kernel's own checks EACCES. */
static const char *perf_remedy(int error)
{
    if (error == ENOMEM)
        return "run `ulimit -l unlimited` first";
    if (error == EMFILE)
        return "raise `ulimit -n`";
    if (error != EACCES && prctl(PR_GET_SECCOMP) > 0)
        return "a seccomp filter forbids it; start a container with `docker run --cap-add PERFMON`";
    if (error != EACCES && error != EPERM)
        return "launch the program under ais-stats";
    if (geteuid() != 0 && setting("perf_event_paranoid") <= 2)
        return "run `sudo ais-stats` in place of `ais-stats`";
    return geteuid() == 0 ? "start the container with `docker run --cap-add PERFMON`"
                          : "run `sudo sysctl kernel.perf_event_paranoid=2`";
}

void gap_for_perf(struct ais_profile *profile, int error)
{
    profile_gap(profile, "outside-sampling-refused", 1,
                "perf_event_open failed (%s), so the CPU time of native code without the agent has "
                "no stacks: %s",
                strerror(error), perf_remedy(error));
}
