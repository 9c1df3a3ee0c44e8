/* How many CPUs a process may use. */
#pragma once

#include <stdint.h>

/* Each is -1 if it is unknown, or there is none. */
struct cpu_limits {
    int32_t host_cpus;
    int32_t cpus;            /* in the affinity mask of any of its threads */
    int32_t quota_millicpus; /* the tightest of its cgroup's and those above */
};

struct cpu_limits cpu_limits_of(int pid);

/* The quota alone, from the text of /proc/PID/cgroup and the folder where cgroups are mounted. */
int32_t cgroup_quota(const char *mounts, char *memberships);
