#include "target/obstacles.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rprof/program.h"

static const struct {
    const char *id;
    const char *cause;
    const char *remedy;
} obstacles[] = {
    [RPROF_NO_OBSTACLE] = {"no-agent", "ran without the agent",
                           "check that AIS_STATS_LEVEL is not 0, and that LD_PRELOAD and "
                           "AIS_STATS_DIR reach it"},
    [RPROF_STATIC_PROGRAM] = {"static-binary", "is statically linked and cannot load the agent",
                              "link it dynamically for the full report"},
    [RPROF_PRIVILEGED_PROGRAM] = {"privileged-program",
                                  "is setuid, setgid or has file capabilities, so the loader "
                                  "ignores the agent",
                                  "run ais-stats as the user that it becomes"},
    [RPROF_FOREIGN_PROGRAM] = {"foreign-program",
                               "is 32-bit or for another processor and cannot load the agent",
                               "use a native 64-bit build for the full report"},
    [RPROF_OTHER_LIBC] = {"other-libc", "does not use glibc and cannot load the agent",
                          "use a build against glibc for the full report"},
    [RPROF_AGENT_UNREACHABLE] = {"agent-unreachable",
                                 "could not read the agent after a change of root or user",
                                 "install ais-stats where that program can read it"},
    [RPROF_VFORK_WITHOUT_EXEC] = {"vfork-child", "was made by vfork and ran no program",
                                  "use fork for a child that does work of its own"},
    [RPROF_INHERITED_FILTER] = {"sandboxed",
                                "inherited a seccomp filter that forbids the agent's system calls",
                                "start ais-stats outside that sandbox"},
};

static long system_call(long number, long a, long b, long c, long d)
{
    long result = syscall(number, a, b, c, d);

    return result < 0 ? -errno : result;
}

enum rprof_obstacle program_obstacle(const char *path)
{
    return rprof_program_obstacle(system_call, AT_FDCWD, path);
}

enum rprof_obstacle process_obstacle(int pid)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/exe", pid);
    return program_obstacle(path);
}

void gap_for_obstacle(struct ais_profile *profile, unsigned obstacle, const char *program)
{
    if (obstacle == RPROF_CHILDREN_EXCLUDED)
        return;
    if (obstacle >= sizeof(obstacles) / sizeof(*obstacles))
        obstacle = RPROF_NO_OBSTACLE;
    profile_gap(profile, obstacles[obstacle].id, 1, "%s %s: its I/O per file is not counted; %s",
                program && *program ? program : "a process", obstacles[obstacle].cause,
                obstacles[obstacle].remedy);
}

void gap_for_silent_exec(struct ais_profile *profile, const char *earlier_program)
{
    gap_for_obstacle(profile, RPROF_NO_OBSTACLE,
                     profile_format(profile, "a program that %s executed", earlier_program));
}

static const char *remedy_for(int error)
{
    switch (error) {
    case EFBIG:
        return "raise ulimit -f";
    case EMFILE:
        return "raise ulimit -n";
    case ENOMEM:
        return "raise ulimit -v";
    case EDQUOT:
        return "run ais-stats --clean, or name a larger file system with --dir";
    case ENOSPC:
        return "make room there, or name another directory with --dir";
    default:
        return "name a writable directory with --dir";
    }
}

void gap_for_no_segment(struct ais_profile *profile, const char *directory, int error)
{
    const char *cause =
        error == EDQUOT ? "your segments have taken their share of it" : strerror(error);

    profile_gap(profile, "no-segment", 1,
                "no segment could be made in %s (%s), so some processes are not counted; %s",
                directory, cause, remedy_for(error));
}

void gap_for_damage(struct ais_profile *profile)
{
    profile_gap(profile, "damaged-segment", 1, "a process is not counted: %s", ais_error_message());
}
