/* Finding a target's descendants in /proc. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "decode/parts.h"
#include "proc/proc.h"
#include "target/obstacles.h"
#include "target/target.h"

enum {
    WALK_SHARE = 100,       /* walking takes at most one part in this many of the reader's time */
    QUICK_WALK_SHARE = 300, /* beside the looks, which have their own */
    MEETING_SHARE = 20,     /* while it finds children there, since more are likely to come */
};

#define NEWBORN_TIME (2 * SECOND)
#define QUICK_WALK_TIME (10 * MILLISECOND)

struct walk {
    struct ais_target *target;
    const struct member *parent; /* NULL for an orphan that came to the launcher */
    bool last_chance;            /* the parent has ended */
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
                     (target->run_id || (walk->parent && walk->parent->files)) &&
                     !process_obstacle(pid);
    if (agent_due && walk->parent && !walk->last_chance)
        return;
    struct member *member = member_add(target, &identity, pid);
    if (!member)
        return;
    member->parent_key = walk->parent ? identity_key(&walk->parent->identity) : 0;
    member_observe(member);
    if (target_locate(target, member) != AIS_OK && !agent_due)
        member_look_from_outside(target, member);
}

/* Its pid may have been used again since, by a process that is then younger than the note. */
static bool still_lives(int pid, uint64_t noted_ago_ns)
{
    struct proc_stat stat;

    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM) && proc_stat(pid, &stat) &&
           proc_age_ns(&stat) >= noted_ago_ns;
}

void target_meet_orphans(struct ais_target *target, struct member *parent)
{
    const struct segment_file *file = member_latest_file(parent);
    struct snapshot *snapshot;
    struct rprof_child child;

    if (!file || target->files_only || !target->root || target->options.no_children ||
        !parent->seen_running || parent->identity.pid_namespace != proc_self()->pid_namespace ||
        snapshot_take_only(file->segment, RPROF_CHILDREN, &snapshot) != AIS_OK)
        return;

    uint64_t now = snapshot_monotonic_time(snapshot);

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_CHILDREN, &at, &child, sizeof(child));) {
        uint64_t ago_ns = time_between(child.time_ns, now);

        if (child.event == RPROF_CHILD_STARTED && child.obstacle != RPROF_CHILDREN_EXCLUDED &&
            ago_ns < NEWBORN_TIME && still_lives((int)child.pid, ago_ns))
            meet_child((int)child.pid, &(struct walk){target, parent, .last_chance = true});
    }
    snapshot_free(snapshot);
}

void target_walk(struct ais_target *target)
{
    uint64_t start = now_on(CLOCK_MONOTONIC), cpu = now_on(CLOCK_THREAD_CPUTIME_ID);
    uint64_t arrivals = target->arrivals;

    if (!target->root || target->options.no_children || target->files_only ||
        start < target->next_walk_ns)
        return;
    if (target->run_id && target->options.wait_all)
        proc_children(getpid(), meet_child, &(struct walk){target, NULL});
    for (struct member *member = target->members; member; member = member->next)
        if (member->state == AIS_RUNNING && member->pid)
            proc_children(member->pid, meet_child, &(struct walk){target, member});
    uint64_t share = !target->looks.next_ns         ? WALK_SHARE
                     : target->arrivals == arrivals ? QUICK_WALK_SHARE
                                                    : MEETING_SHARE;
    uint64_t rest = (now_on(CLOCK_THREAD_CPUTIME_ID) - cpu) * share;
    /* A short-lived child may be gone by the next look. */
    if (share == MEETING_SHARE)
        target->looks.next_ns = start;
    /* A child that has no agent is counted only from when it is found. */
    uint64_t least = target->looks.next_ns ? QUICK_WALK_TIME : AGENT_START_TIME;
    target->next_walk_ns = start + (rest > least ? rest : least);
}
