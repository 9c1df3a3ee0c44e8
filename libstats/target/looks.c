/* When to look at the threads that are sampled from outside. */
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/counts.h"
#include "base/index.h"
#include "outside/outside.h"
#include "outside/wall_clock.h"
#include "proc/sandbox.h"
#include "target/target.h"

enum {
    LOOK_SHARE = 50, /* looking takes one part in this many of a CPU */
    EARLY_SHARE = 3,
    NEWCOMER_DISCOUNT = 8, /* a first look at a process costs most, and says little of the next */
    CHANCES = 256,         /* so that no pause is over six periods */
};

/* A watch may be over by then, so it starts with many looks. */
#define EARLY_TIME (200 * MILLISECOND)
#define EARLY_PERIOD MILLISECOND
#define USUAL_PERIOD (4 * MILLISECOND)
#define SHORT_SLICE (MILLISECOND / 2)

/* The earlier life of a process that was there before the reader is not the reader's to count. */
static uint64_t birth_of(const struct ais_target *target, const struct member *member)
{
    uint64_t age_ns = now_on(CLOCK_REALTIME) - member->start_ns, now_ns = now_on(CLOCK_MONOTONIC);
    bool is_new = target->run_id || member->start_ns > target->attached_ns;

    return is_new && !member->files && age_ns < now_ns ? now_ns - age_ns : 0;
}

/* By the same look as its parent's wait for it, so that the one is seen to end the other. */
static void date_end(struct ais_target *target, struct member *member, uint64_t last_seen_ns)
{
    member_check(target, member);
    if (member->state != AIS_RUNNING && member->end_ns)
        member->end_ns = last_seen_ns;
}

/* Returns whether it needs looks. */
static bool look_at_member(struct ais_target *target, struct member *member, uint64_t *newcomers_ns)
{
    if (member->state != AIS_RUNNING)
        return false;
    if (!member->outside)
        return member->files && !member->unlocked_since_ns &&
               lookout_look(&member->lookout, member_latest_file(member)->segment);

    struct wall_clock *clock =
        outside_sampler(member->outside, &member->usage, birth_of(target, member));

    if (!clock)
        return false;

    uint64_t seen_ns = clock->looked_ns, cpu_ns = seen_ns ? 0 : now_on(CLOCK_THREAD_CPUTIME_ID);

    wall_clock_look(clock);
    if (cpu_ns)
        *newcomers_ns += now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    if (seen_ns && !clock->subject.count && member != target->root)
        date_end(target, member, seen_ns + clock->epoch_ns);
    return true;
}

/* The first look at a library reads its tables, which says nothing of what the next will cost. */
static void learn_cost(struct looks *looks, uint64_t cost_ns)
{
    uint64_t most_ns = 4 * looks->cost_ns + USUAL_PERIOD / LOOK_SHARE;

    looks->cost_ns = (7 * looks->cost_ns + (cost_ns < most_ns ? cost_ns : most_ns)) / 8;
}

/*
 * A Poisson process. Periodic work is then not always met at the same place, and the time since the
 * last look does not depend on what this one finds, so it is a fair weight.
 */
static uint64_t pause_ns(const struct looks *looks, uint64_t now_ns)
{
    bool is_early = now_ns - looks->first_ns < EARLY_TIME;
    uint64_t period_ns = looks->cost_ns * (is_early ? EARLY_SHARE : LOOK_SHARE);
    uint64_t least_ns = is_early ? EARLY_PERIOD : USUAL_PERIOD;

    period_ns = period_ns > least_ns ? period_ns : least_ns;

    double chance = (double)(hash_mix(looks->cost_ns, now_ns) % CHANCES + 1) / CHANCES;

    return (uint64_t)(-log(chance) * (double)period_ns);
}

void target_look(struct ais_target *target)
{
    struct looks *looks = &target->looks;

    if (now_on(CLOCK_MONOTONIC) < looks->next_ns)
        return;

    uint64_t cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID), newcomers_ns = 0;
    bool any = false;

    for (struct member *member = target->members; member; member = member->next)
        any |= look_at_member(target, member, &newcomers_ns);
    looks->next_ns = 0;
    if (!any)
        return;

    uint64_t now_ns = now_on(CLOCK_MONOTONIC);

    looks->first_ns = looks->first_ns ?: now_ns;
    cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    learn_cost(looks, cpu_ns - newcomers_ns + newcomers_ns / NEWCOMER_DISCOUNT);
    looks->next_ns = now_ns + pause_ns(looks, now_ns);
}

/* The first version of the kernel's struct sched_attr. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
};

/*
 * On a busy CPU a reader would wake only when the target blocks. Since Linux 6.12 a thread that
 * asks for a short time slice is served at once. Returns the slice that it had, or 0.
 */
static uint64_t ask_for_slice(uint64_t slice_ns)
{
    struct scheduling own = {0};

    sandbox_syscall(SYS_sched_getattr, 0, (long)&own, sizeof(own), 0, 0);

    uint64_t before_ns = own.policy == SCHED_OTHER ? own.slice_ns : 0;

    own.slice_ns = slice_ns;
    if (before_ns)
        sandbox_syscall(SYS_sched_setattr, 0, (long)&own, 0, 0, 0);
    return before_ns;
}

int target_pause(struct ais_target *target, struct pollfd *events, nfds_t count, uint64_t end_ns)
{
    uint64_t slice_ns = target->looks.next_ns ? ask_for_slice(SHORT_SLICE) : 0;
    int ready = 0;

    for (uint64_t now_ns; !ready && (now_ns = now_on(CLOCK_MONOTONIC)) < end_ns;) {
        uint64_t look_ns = target->looks.next_ns;
        uint64_t left_ns = count_difference(look_ns && look_ns < end_ns ? look_ns : end_ns, now_ns);
        struct timespec left = {(time_t)(left_ns / SECOND), (long)(left_ns % SECOND)};

        ready = ppoll(events, count, &left, NULL);
        if (!ready && look_ns) {
            target_look(target);
            target_walk(target);
        }
    }
    if (slice_ns)
        ask_for_slice(slice_ns);
    return ready;
}
