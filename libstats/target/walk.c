/* Finding a target's descendants in /proc. */
#include <unistd.h>

#include "target/proc.h"
#include "target/target.h"

enum {
    WALK_SHARE = 100, /* walking takes at most one part in this many of the reader's time */
};

struct walk {
    struct ais_target *target;
    const struct member *parent; /* NULL for an orphan that came to the launcher */
};

/* A launcher may have inherited children from the program that executed it. */
static bool predates(const struct member *root, int pid, const struct proc_stat *stat)
{
    return stat->start_ticks < root->identity.start_ticks ||
           (stat->start_ticks == root->identity.start_ticks && pid < root->pid);
}

static void meet_child(int pid, void *context)
{
    const struct walk *walk = context;
    struct ais_target *target = walk->target;
    struct rprof_identity identity;
    struct proc_stat stat;
    uid_t user;

    if (member_with_pid(target, pid) || pid == getpid() || !proc_stat(pid, &stat) || stat.zombie ||
        (!walk->parent && (stat.ends_quietly || predates(target->root, pid, &stat))) ||
        !proc_identify(pid, &identity, &user, &pid) || member_find(target, &identity) ||
        target_knows(target, identity_key(&identity)))
        return;
    bool agent_due = proc_age_ns(&stat) < AGENT_START_TIME &&
                     (target->run_id || (walk->parent && walk->parent->sources));
    if (agent_due && walk->parent)
        return;
    struct member *member = member_add(target, &identity, pid);
    if (!member)
        return;
    member->parent_key = walk->parent ? identity_key(&walk->parent->identity) : 0;
    member_observe(member);
    if (target_locate(target, member) != AIS_OK && !agent_due)
        member_look_from_outside(member);
}

void target_walk(struct ais_target *target)
{
    uint64_t start = now_on(CLOCK_MONOTONIC), cpu = now_on(CLOCK_THREAD_CPUTIME_ID);

    if (!target->root || target->options.no_children || start < target->next_walk_ns)
        return;
    if (target->run_id && target->options.wait_all)
        proc_children(getpid(), meet_child, &(struct walk){target, NULL});
    for (struct member *member = target->members; member; member = member->next)
        if (member->state == AIS_RUNNING && member->pid)
            proc_children(member->pid, meet_child, &(struct walk){target, member});
    uint64_t rest = (now_on(CLOCK_THREAD_CPUTIME_ID) - cpu) * WALK_SHARE;
    target->next_walk_ns = start + (rest > AGENT_START_TIME ? rest : AGENT_START_TIME);
}
