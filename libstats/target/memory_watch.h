/* What the kernel says of the members' memory, and which of them it killed for that. */
#pragma once

#include "proc/memory_limits.h"
#include "proc/resident.h"

struct ais_target;
struct member;

/* One member's. Starts zeroed. */
struct memory_watch {
    uint64_t looks;
    struct ais_resident latest;
    struct ais_resident largest;
    struct memory_cgroup *cgroup;
    struct memory_limit limit; /* the nearest at the last look; `bytes` is 0 if there was none */

    struct ais_memory_point *points;
    unsigned point_count;
    uint64_t period_ns; /* doubles whenever every other point is dropped to make room */

    /* For the look at shared pages. */
    bool is_forked; /* and has run no program of its own */
    bool has_forked;
    bool may_be_vforked;
    bool is_late; /* first seen too long after its fork to know what it had then */
    bool has_sharing;
    struct proc_sharing first;
    struct proc_sharing sharing;
    uint64_t copied_bytes;

    bool is_suspect;
    bool is_over; /* it had ended before the kills were last counted */
};

/* The target's. */
struct tree_memory {
    struct memory_limits limits;
    uint64_t look_due_ns; /* on CLOCK_MONOTONIC, like the next two */
    uint64_t limits_due_ns;
    uint64_t sharing_due_ns;
    uint64_t tree_peak_bytes;
    struct oom_suspect *suspects;
    size_t suspect_count;
    uint64_t oom_events;
};

void tree_memory_init(struct tree_memory *tree);

/* Takes the cgroup from a process: a launched program starts in its launcher's. */
void memory_watch_find_cgroup(struct tree_memory *tree, struct memory_watch *watch, int pid);

/* Call it in each poll, after the members' ends have been noticed and before they are folded. */
void tree_memory_poll(struct ais_target *target);

void memory_watch_describe(const struct ais_target *target, const struct member *member,
                           struct ais_profile *profile, ais_id process);
void memory_watch_free(struct tree_memory *tree, struct memory_watch *watch);

static inline uint64_t resident_sum(const struct ais_resident *resident)
{
    return resident->anonymous_bytes + resident->file_bytes + resident->shared_bytes;
}

/* Notes the members that may be the victims of the kills since the last call. */
void oom_find_suspects(struct ais_target *target);

/* Says in a profile which of them were. It needs the processes' statuses. */
void oom_mark_victims(const struct tree_memory *tree, struct ais_profile *profile);

/* Forgets those that are no longer members. */
void oom_forget_ended(struct ais_target *target);
