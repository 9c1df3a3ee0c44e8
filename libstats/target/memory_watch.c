#include "target/memory_watch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/counts.h"
#include "proc/proc.h"
#include "profile/memory.h"
#include "target/target.h"

enum {
    MOST_POINTS = 64,
    LEAST_CHARTED_BYTES = 16 << 20,
    CGROUP_LOOKS = 16,        /* between two at the cgroup of a process that is no longer new */
    WALKED_REST_FACTOR = 100, /* a process is walked for one part of the time in this many */
    WALKING_REST_FACTOR = 25, /* and the reader walks them all for one in this many */
    SHARED_PARTS = 20,        /* a process that can share less than one such part is not walked */
};

#define FIRST_PERIOD (40 * MILLISECOND)
#define LIMITS_PERIOD (250 * MILLISECOND)
#define SHARING_PERIOD (200 * MILLISECOND)
#define JUST_FORKED SECOND

void tree_memory_init(struct tree_memory *tree)
{
    *tree = (struct tree_memory){{"/proc", "/sys/fs/cgroup"}};
    memory_limits_count_kills(&tree->limits);
}

static bool is_in_sight(const struct member *member)
{
    return member->state == AIS_RUNNING && member->pid;
}

static struct member *parent_of(struct ais_target *target, const struct proc_stat *stat)
{
    struct member *parent = stat->ppid ? member_with_pid(target, stat->ppid) : NULL;

    return parent && parent->watch.looks ? parent : NULL;
}

/* Since the fork either may have allocated more. */
static void meet(struct ais_target *target, struct member *member)
{
    struct memory_watch *own = &member->watch;
    struct proc_stat stat;

    if (!proc_stat(member->pid, &stat) || !stat.only_forked)
        return;

    const struct member *parent = parent_of(target, &stat);

    own->is_forked = true;
    own->may_be_vforked = !member->files && proc_age_ns(&stat) < SHARING_PERIOD;
    own->is_late = !parent || (!member->files && proc_age_ns(&stat) > JUST_FORKED);
    if (parent)
        own->first.anonymous_bytes =
            count_min(own->latest.anonymous_bytes, parent->watch.latest.anonymous_bytes);
}

void memory_watch_find_cgroup(struct tree_memory *tree, struct memory_watch *watch, int pid)
{
    struct memory_cgroup *before = watch->cgroup;
    char memberships[4096];

    /* One that is ending is shown in the root. */
    if (proc_read(pid, "cgroup", memberships, sizeof(memberships)) <= 0 || proc_is_ending(pid) ||
        proc_is_being_killed(pid))
        return;
    watch->cgroup = memory_cgroup_acquire(&tree->limits, memberships);
    memory_cgroup_release(&tree->limits, before);
}

/* The last point is always the latest look, and stays once it is a period after the one before. */
static void add_point(struct memory_watch *own)
{
    struct ais_memory_point *points = own->points;

    if (!points && !(points = own->points = calloc(MOST_POINTS, sizeof(*points))))
        return;
    own->period_ns = own->period_ns ?: FIRST_PERIOD;
    if (own->point_count > 1 &&
        points[own->point_count - 1].time_ns - points[own->point_count - 2].time_ns <
            own->period_ns)
        own->point_count--;
    if (own->point_count == MOST_POINTS) {
        own->point_count /= 2;
        own->period_ns *= 2;
        for (size_t i = 1; i < own->point_count; i++)
            points[i] = points[2 * i];
    }
    points[own->point_count++] = (struct ais_memory_point){
        .time_ns = now_on(CLOCK_REALTIME),
        .live_bytes = AIS_UNKNOWN,
        .anonymous_bytes = count_sum(own->latest.anonymous_bytes, own->latest.swapped_bytes),
        .copied_bytes = own->is_forked && own->has_sharing ? own->copied_bytes : AIS_UNKNOWN,
    };
}

static void look(struct ais_target *target, struct member *member)
{
    struct memory_limits *limits = &target->memory.limits;
    struct memory_watch *own = &member->watch;
    struct ais_resident now;

    if (!proc_resident(member->pid, &now))
        return;
    own->latest = now;
    if (resident_sum(&now) >= resident_sum(&own->largest))
        own->largest = now;
    if (!own->looks)
        meet(target, member);
    if (own->looks < CGROUP_LOOKS || own->looks % CGROUP_LOOKS == 0)
        memory_watch_find_cgroup(&target->memory, own, member->pid);
    own->looks++;

    const struct memory_limit *nearest = memory_limit_nearest(limits, own->cgroup);

    own->limit = nearest ? *nearest : (struct memory_limit){0};
    if (own->points || now.anonymous_bytes >= LEAST_CHARTED_BYTES)
        add_point(own);
}

/*
 * A copy turns a shared page into a private one, while an allocation adds a page. A page also
 * becomes private when the parent drops its own, but that takes no fault here.
 */
static void count_copies(struct memory_watch *own, const struct memory_watch *parent,
                         const struct proc_stat *stat)
{
    if (own->is_late)
        own->first = own->sharing;
    own->is_late = false;

    uint64_t added = count_difference(own->sharing.anonymous_bytes, own->first.anonymous_bytes);
    uint64_t copied =
        count_difference(own->sharing.private_bytes, own->first.private_bytes + added);

    copied = count_min(copied, stat->minor_faults * (uint64_t)sysconf(_SC_PAGESIZE));
    /* What the parent has freed since, as it does at its end, was not copied. */
    if (copied <= parent->latest.anonymous_bytes)
        own->copied_bytes = copied;
}

/* Returns its part of the tree's memory. */
static uint64_t look_at_sharing(struct ais_target *target, struct member *member)
{
    struct memory_watch *own = &member->watch;
    struct proc_sharing sharing;
    struct proc_stat stat;

    if (!own->is_forked && !own->has_forked &&
        own->latest.file_bytes + own->latest.shared_bytes <
            own->latest.anonymous_bytes / SHARED_PARTS) {
        own->has_sharing = false;
        return own->latest.anonymous_bytes;
    }
    if (!proc_sharing(member->pid, &sharing))
        return 0;
    own->sharing = sharing;
    own->has_sharing = true;

    const struct member *parent =
        own->is_forked && proc_stat(member->pid, &stat) && stat.only_forked
            ? parent_of(target, &stat)
            : NULL;

    if (parent)
        count_copies(own, &parent->watch, &stat);
    return sharing.proportional_bytes;
}

/* Until its exec, a child of vfork has the very pages of its parent, and no agent. */
static bool is_counted(const struct member *member)
{
    const struct memory_watch *own = &member->watch;

    return is_in_sight(member) && own->looks > own->may_be_vforked;
}

/* Returns how many members count. */
static size_t find_families(struct ais_target *target)
{
    size_t count = 0;
    struct proc_stat stat;

    for (struct member *member = target->members; member; member = member->next)
        member->watch.has_forked = false;
    for (struct member *member = target->members; member; member = member->next) {
        count += is_counted(member);
        if (!is_in_sight(member) || !member->watch.is_forked || !proc_stat(member->pid, &stat))
            continue;

        struct member *parent = parent_of(target, &stat);

        member->watch.is_forked = stat.only_forked;
        if (parent && stat.only_forked)
            parent->watch.has_forked = true;
    }
    return count;
}

/* By the reader's CPU time, which a crowded machine does not stretch. */
static uint64_t rest_after(uint64_t cpu_ns, unsigned factor)
{
    return (now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * factor;
}

/* Returns how long to leave them alone. */
static uint64_t look_at_tree(struct ais_target *target)
{
    uint64_t bytes = 0, rest_ns = SHARING_PERIOD, start_ns = now_on(CLOCK_THREAD_CPUTIME_ID);

    if (find_families(target) < 2)
        return rest_ns;
    for (struct member *member = target->members; member; member = member->next) {
        uint64_t cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);

        if (is_counted(member))
            bytes += look_at_sharing(target, member);
        rest_ns = count_max(rest_ns, rest_after(cpu_ns, WALKED_REST_FACTOR));
    }
    /* If one has ended meanwhile, its shares have passed to the others and may count twice. */
    for (const struct member *member = target->members; member; member = member->next)
        if (is_counted(member) && proc_is_ending(member->pid))
            bytes = 0;
    target->memory.tree_peak_bytes = count_max(target->memory.tree_peak_bytes, bytes);
    return count_max(rest_ns, rest_after(start_ns, WALKING_REST_FACTOR));
}

void tree_memory_poll(struct ais_target *target)
{
    struct tree_memory *all = &target->memory;
    uint64_t now_ns = now_on(CLOCK_MONOTONIC), cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);

    oom_find_suspects(target);
    if (now_ns < all->look_due_ns)
        return;
    if (!all->limits_due_ns && target->run_id)
        all->sharing_due_ns = now_ns + SHARING_PERIOD / 2;
    if (now_ns >= all->limits_due_ns) {
        memory_limits_read(&all->limits);
        all->limits_due_ns = now_ns + LIMITS_PERIOD;
    }
    for (struct member *member = target->members; member; member = member->next)
        if (is_in_sight(member))
            look(target, member);
    all->look_due_ns = now_ns + rest_after(cpu_ns, PACE_REST_FACTOR);
    if (now_ns >= all->sharing_due_ns && target->root)
        all->sharing_due_ns = now_ns + look_at_tree(target);
}

/* A worker that has put blocks of its own in the place of inherited ones has copied nothing. */
static uint64_t most_copied(const struct memory_watch *own, const struct ais_memory *row)
{
    return count_difference(own->sharing.private_bytes,
                            count_or_zero(count_difference(row->live_bytes, row->inherited_bytes)));
}

void memory_watch_describe(const struct ais_target *target, const struct member *member,
                           struct ais_profile *profile, ais_id process)
{
    const struct memory_watch *own = &member->watch;

    if (!own->looks)
        return;

    struct ais_memory *row = memory_edit(profile, process);

    row->latest = own->latest;
    row->largest = own->largest;
    if (own->has_sharing)
        row->private_bytes = own->sharing.private_bytes;
    if (own->has_sharing && own->is_forked)
        row->copied_bytes = count_min(own->copied_bytes, most_copied(own, row));
    if (member == target->root && target->memory.tree_peak_bytes)
        row->tree_peak_bytes = target->memory.tree_peak_bytes;
    if (own->limit.bytes) {
        row->limit = profile_text(profile, own->limit.name ?: LIMIT_OF_MACHINE);
        row->limit_bytes = own->limit.bytes;
        row->room_bytes = own->limit.room_bytes;
    }
    for (unsigned i = 0; own->point_count > 1 && i < own->point_count; i++) {
        struct ais_memory_point point = own->points[i];

        point.process = process;
        if (point.copied_bytes != AIS_UNKNOWN)
            point.copied_bytes = count_min(point.copied_bytes, most_copied(own, row));
        profile_add(profile, AIS_MEMORY_POINTS, &point);
    }
}

void memory_watch_free(struct tree_memory *tree, struct memory_watch *watch)
{
    memory_cgroup_release(&tree->limits, watch->cgroup);
    free(watch->points);
}
