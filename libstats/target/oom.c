/*
 * The kernel tells a user only how many processes of a cgroup it has killed for memory, not which.
 * The suspects are those that ended abruptly between the two counts. Parents kill the siblings of a
 * dead worker at once, so of those the victims are the largest, as the kernel would choose them.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/counts.h"
#include "proc/proc.h"
#include "profile/memory.h"
#include "target/target.h"

enum {
    /* Until it has had so many, a process may have been moved to a cgroup that is not known. */
    SETTLED_LOOKS = 2,
    /* The machine counts every job's kills, and jobs often kill small processes of their own. */
    LEAST_BYTES_BY_MACHINES_COUNT = 32 << 20,
    FREED_PARTS = 4, /* the suspects must have had one such part of what the kill set free */
};

struct oom_suspect {
    uint64_t key;
    uint64_t event; /* those of one event stand together, and share the rest */
    uint64_t kills;
    uint64_t least_bytes; /* that a victim has */
    uint64_t freed_bytes; /* under the limit, and not by other members */
    uint64_t limit_bytes;
    char limit[512];
};

static bool is_suspect(const struct member *member)
{
    const struct segment_file *file = member_latest_file(member);

    if (member->watch.is_over || (file && segment_state(file->segment) == RPROF_EXITED))
        return false;
    /* Its parent may have reaped it since it was last checked. */
    if (member->state == AIS_RUNNING)
        return member->pid && (proc_is_being_killed(member->pid) || proc_has_ended(member->pid));
    return member->state == AIS_GONE ? member->seen_running : member->signal == SIGKILL;
}

/* One that ended before any look was where its parent is, or else the first process. */
static const struct memory_cgroup *cgroup_of(const struct ais_target *target,
                                             const struct member *member)
{
    if (member->watch.looks)
        return member->watch.cgroup;
    for (const struct member *other = target->members; other; other = other->next)
        if (other->watch.looks && identity_key(&other->identity) == member->parent_key)
            return other->watch.cgroup;
    return target->root ? target->root->watch.cgroup : NULL;
}

static bool has_own_count(const struct memory_cgroup *cgroup)
{
    return cgroup && cgroup->kills.all != AIS_UNKNOWN;
}

/* Whether its death would show in that cgroup's count; with NULL, only in the machine's. */
static bool counts_in(const struct ais_target *target, const struct member *member,
                      const struct memory_cgroup *cgroup)
{
    const struct memory_cgroup *own = cgroup_of(target, member);

    if (cgroup)
        return own == cgroup;
    return !has_own_count(own) || (member->watch.looks < SETTLED_LOOKS && !own->kills.recent);
}

static void add_suspect(struct ais_target *target, const struct member *member, uint64_t kills,
                        const struct memory_cgroup *cgroup, uint64_t others_bytes)
{
    struct tree_memory *all = &target->memory;
    const struct memory_cgroup *own = cgroup_of(target, member);
    const struct memory_limit *limit =
        memory_limit_enforced(&all->limits, cgroup || !has_own_count(own) ? own : NULL);
    struct oom_suspect suspect = {identity_key(&member->identity), all->oom_events, kills,
                                  .least_bytes = cgroup ? 0 : LEAST_BYTES_BY_MACHINES_COUNT,
                                  .limit_bytes = limit ? limit->bytes : AIS_UNKNOWN};

    if (limit) {
        suspect.freed_bytes = count_or_zero(count_difference(limit->room_bytes, others_bytes));
        snprintf(suspect.limit, sizeof(suspect.limit), "%s", limit->name ?: LIMIT_OF_MACHINE);
    }
    if (array_grow(&all->suspects, all->suspect_count, sizeof(suspect)))
        all->suspects[all->suspect_count++] = suspect;
}

static void add_event(struct ais_target *target, const struct memory_cgroup *cgroup, uint64_t kills)
{
    uint64_t others_bytes = 0;

    if (!kills)
        return;
    target->memory.oom_events++;
    for (const struct member *member = target->members; member; member = member->next)
        if (!member->watch.is_over && !member->watch.is_suspect &&
            (!member->pid || proc_is_ending(member->pid)))
            others_bytes += resident_sum(&member->watch.latest);
    for (const struct member *member = target->members; member; member = member->next)
        if (counts_in(target, member, cgroup) && member->watch.is_suspect)
            add_suspect(target, member, kills, cgroup, others_bytes);
}

void oom_find_suspects(struct ais_target *target)
{
    struct memory_limits *limits = &target->memory.limits;

    if (memory_limits_count_kills(limits)) {
        uint64_t elsewhere = limits->kills.recent;

        /* The kernel counts a kill just before it sends the signal. */
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
        /* In this order, what was freed before a suspect was killed is sure to show. */
        for (struct member *member = target->members; member; member = member->next)
            member->watch.is_suspect = is_suspect(member);
        memory_limits_read(limits);
        for (const struct memory_cgroup *cgroup = limits->cgroups; cgroup; cgroup = cgroup->next) {
            add_event(target, cgroup, cgroup->kills.recent);
            elsewhere = count_difference(elsewhere, cgroup->kills.recent);
        }
        add_event(target, NULL, elsewhere);
    }
    for (struct member *member = target->members; member; member = member->next)
        member->watch.is_over = member->state != AIS_RUNNING;
}

/* Its row, unless that has a status which clears it, or it is a known victim; else 0. */
static ais_id row_of(const struct ais_profile *profile, const struct oom_suspect *suspect)
{
    ais_id id = profile_find(profile, AIS_PROCESSES, &(struct ais_process){.key = suspect->key});
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    const struct ais_memory *memory = memory_of(profile, id);

    if (!process || process->state == AIS_EXITED || (memory && memory->oom_killed))
        return 0;
    return process->state != AIS_KILLED || process->signal == SIGKILL ? id : 0;
}

static uint64_t size_of(const struct ais_profile *profile, ais_id id)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    const struct ais_memory *memory = memory_of(profile, id);
    uint64_t resident = count_or_zero(process->usage.peak_resident_bytes);
    uint64_t live = memory ? count_or_zero(memory->live_bytes) : 0;

    return live > resident ? live : resident;
}

/* Else it may have grown a lot since the last look. */
static bool has_last_size(const struct ais_profile *profile, ais_id id)
{
    const struct ais_memory *memory = memory_of(profile, id);

    return memory && memory->live_bytes != AIS_UNKNOWN;
}

/* False if they were too small to be why so much is free: then the victim was no member. */
static bool are_plausible(const struct ais_profile *profile, const struct oom_suspect *first,
                          const struct oom_suspect *end)
{
    uint64_t bytes = 0;

    for (const struct oom_suspect *suspect = first; suspect < end; suspect++) {
        ais_id id = row_of(profile, suspect);

        if (id && !has_last_size(profile, id))
            return true;
        count_add(&bytes, id ? size_of(profile, id) : 0);
    }
    return bytes >= first->freed_bytes / FREED_PARTS;
}

static bool mark_largest(struct ais_profile *profile, const struct oom_suspect *first,
                         const struct oom_suspect *end)
{
    const struct oom_suspect *victim = NULL;
    ais_id largest = 0;

    for (const struct oom_suspect *suspect = first; suspect < end; suspect++) {
        ais_id id = row_of(profile, suspect);

        if (id && size_of(profile, id) >= suspect->least_bytes &&
            (!largest || size_of(profile, id) > size_of(profile, largest))) {
            largest = id;
            victim = suspect;
        }
    }
    if (!victim)
        return false;

    struct ais_memory *row = memory_edit(profile, largest);

    row->oom_killed = true;
    row->limit = profile_text(profile, victim->limit);
    row->limit_bytes = victim->limit_bytes;
    row->room_bytes = 0;
    return true;
}

void oom_mark_victims(const struct tree_memory *tree, struct ais_profile *profile)
{
    for (size_t i = 0, next = 0; i < tree->suspect_count; i = next) {
        const struct oom_suspect *first = &tree->suspects[i];

        while (next < tree->suspect_count && tree->suspects[next].event == first->event)
            next++;

        const struct oom_suspect *end = tree->suspects + next;
        uint64_t kills = are_plausible(profile, first, end) ? first->kills : 0;

        while (kills && mark_largest(profile, first, end))
            kills--;
    }
}

void oom_forget_ended(struct ais_target *target)
{
    struct tree_memory *all = &target->memory;
    size_t kept = 0;

    for (size_t i = 0; i < all->suspect_count; i++)
        for (const struct member *member = target->members; member; member = member->next)
            if (identity_key(&member->identity) == all->suspects[i].key) {
                all->suspects[kept++] = all->suspects[i];
                break;
            }
    all->suspect_count = kept;
}
