#include "proc/cpu_limits.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proc/proc.h"

/* OpenMP may bind each thread to a CPU of its own. */
static int32_t allowed_cpus(int pid)
{
    char path[32];
    cpu_set_t all, own;

    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    CPU_ZERO(&all);

    DIR *threads = opendir(path);

    for (const struct dirent *thread; threads && (thread = readdir(threads));) {
        pid_t tid = (pid_t)strtol(thread->d_name, NULL, 10);

        if (tid && sched_getaffinity(tid, sizeof(own), &own) == 0)
            CPU_OR(&all, &all, &own);
    }
    if (threads)
        closedir(threads);
    return CPU_COUNT(&all) ? CPU_COUNT(&all) : -1;
}

/* Reads up to two numbers. What is missing or "max" keeps its value. */
static void read_numbers(const char *folder, const char *name, long long *first, long long *second)
{
    char path[PATH_MAX + 32];

    snprintf(path, sizeof(path), "%s/%s", folder, name);

    FILE *file = fopen(path, "re");

    if (file && fscanf(file, "%lld", first) == 1 && second && fscanf(file, "%lld", second) != 1)
        *second = 0;
    if (file)
        fclose(file);
}

static int32_t tighter(int32_t quota, const char *folder, bool is_v1)
{
    long long time = 0, period = 0;

    read_numbers(folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max", &time, is_v1 ? NULL : &period);
    if (is_v1 && time > 0)
        read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
    if (time <= 0 || period <= 0 || time / period >= INT32_MAX / 1000)
        return quota;

    int32_t millicpus = (int32_t)(time * 1000 / period);

    return quota < 0 || millicpus < quota ? millicpus : quota;
}

/* Not to be taken for "cpuset" or "cpuacct". */
static bool has_cpu(const char *controllers)
{
    for (const char *at = controllers; (at = strstr(at, "cpu")); at++)
        if (!at[strlen("cpu")] || at[strlen("cpu")] == ',')
            return true;
    return false;
}

/* A line is "0::/path" under version 2, and such as "4:cpu,cpuacct:/path" under version 1. */
int32_t cgroup_quota(const char *mounts, char *memberships)
{
    int32_t quota = -1;

    for (char *line; (line = strsep(&memberships, "\n"));) {
        char folder[PATH_MAX];

        strsep(&line, ":");

        const char *controllers = strsep(&line, ":");

        if (!line || (*controllers && !has_cpu(controllers)))
            continue;
        snprintf(folder, sizeof(folder), "%s/%s%s", mounts, controllers, line);
        for (char *end; (end = strrchr(folder + strlen(mounts), '/')); *end = '\0')
            quota = tighter(quota, folder, *controllers);
    }
    return quota;
}

struct cpu_limits cpu_limits_of(int pid)
{
    char memberships[4096];
    bool known = proc_read(pid, "cgroup", memberships, sizeof(memberships)) > 0;

    return (struct cpu_limits){
        .host_cpus = (int32_t)sysconf(_SC_NPROCESSORS_ONLN),
        .cpus = allowed_cpus(pid),
        .quota_millicpus = known ? cgroup_quota("/sys/fs/cgroup", memberships) : -1,
    };
}
