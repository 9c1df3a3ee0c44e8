#include "symbols/access.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Those of the live process. The user database is not asked: it may be across a network. */
static int groups_of(int pid, gid_t *groups)
{
    static const char label[] = "Groups:";
    char path[32], *line = NULL, *end;
    size_t capacity = 0;
    int count = 0;

    snprintf(path, sizeof(path), "/proc/%d/status", pid);

    FILE *status = fopen(path, "re");

    while (status && getline(&line, &capacity, status) > 0) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        for (char *at = line + strlen(label); count < IMPERSONATED_GROUPS; at = end) {
            groups[count] = strtoul(at, &end, 10);
            if (end == at)
                break;
            count++;
        }
    }
    free(line);
    if (status)
        fclose(status);
    return count;
}

/* Unlike libc's setgroups(), the system call changes the calling thread alone. */
static bool set_thread_groups(int count, const gid_t *groups)
{
    return syscall(SYS_setgroups, count, groups) == 0;
}

bool impersonation_begin(struct impersonation *saved, const struct access *owner)
{
    gid_t groups[IMPERSONATED_GROUPS];

    saved->active = geteuid() == 0 && owner->uid != 0;
    if (!saved->active)
        return true;

    saved->dumpable = prctl(PR_GET_DUMPABLE);
    prctl(PR_GET_PDEATHSIG, &saved->death_signal);
    saved->group_count = getgroups(IMPERSONATED_GROUPS, saved->groups);
    saved->groups_changed =
        saved->group_count >= 0 && set_thread_groups(groups_of(owner->pid, groups), groups);
    saved->gid = setfsgid(owner->gid);
    saved->uid = setfsuid(owner->uid);
    /* These calls report no failure, but an invalid id reads the present one. */
    return (saved->groups_changed || saved->group_count == 0) &&
           (gid_t)setfsgid(-1) == owner->gid && (uid_t)setfsuid(-1) == owner->uid;
}

void impersonation_end(struct impersonation *saved)
{
    if (!saved->active)
        return;
    setfsuid(saved->uid);
    setfsgid(saved->gid);
    if (saved->groups_changed)
        set_thread_groups(saved->group_count, saved->groups);
    /* The kernel resets both whenever an id changes. */
    prctl(PR_SET_DUMPABLE, saved->dumpable);
    prctl(PR_SET_PDEATHSIG, saved->death_signal);
}
