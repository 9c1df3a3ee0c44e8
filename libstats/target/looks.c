/* When to look at the threads that are sampled from outside. */
#include "base/index.h"
#include "outside/outside.h"
#include "outside/wall_clock.h"
#include "target/target.h"

enum {
    LOOK_SHARE = 40,   /* looking takes at most one part in this many of a CPU, once under way */
    FIRST_LOOKS = 100, /* a short watch has about this many, however short */
};

#define SHORTEST_PERIOD MILLISECOND
#define USUAL_PERIOD (4 * MILLISECOND)

/* The earlier life of a process that was there before the reader is not the reader's to count. */
static uint64_t birth_of(const struct ais_target *target, const struct member *member)
{
    uint64_t age_ns = now_on(CLOCK_REALTIME) - member->start_ns, now_ns = now_on(CLOCK_MONOTONIC);
    bool is_new = target->run_id || member->start_ns > target->attached_ns;

    return is_new && !member->files && age_ns < now_ns ? now_ns - age_ns : 0;
}

/* Returns whether it needs looks. */
static bool look_at_member(const struct ais_target *target, struct member *member)
{
    if (member->state != AIS_RUNNING)
        return false;
    if (!member->outside)
        return member->files && !member->unlocked_since_ns &&
               lookout_look(&member->lookout, member_latest_file(member)->segment);

    struct wall_clock *clock =
        outside_sampler(member->outside, &member->usage, birth_of(target, member));

    if (clock)
        wall_clock_look(clock);
    return clock;
}

/* The first look at a library reads its tables, which says nothing of what the next will cost. */
static void learn_cost(struct looks *looks, uint64_t cost_ns)
{
    uint64_t most_ns = 4 * looks->cost_ns + USUAL_PERIOD / LOOK_SHARE;

    looks->cost_ns = (7 * looks->cost_ns + (cost_ns < most_ns ? cost_ns : most_ns)) / 8;
}

/* At random, since work that is periodic would else always be met at the same place. */
static uint64_t pause_ns(const struct looks *looks, uint64_t now_ns)
{
    uint64_t period_ns = looks->cost_ns * LOOK_SHARE;
    uint64_t early_ns = SHORTEST_PERIOD + looks->cost_ns + (now_ns - looks->first_ns) / FIRST_LOOKS;

    period_ns = period_ns > USUAL_PERIOD ? period_ns : USUAL_PERIOD;
    period_ns = period_ns < early_ns ? period_ns : early_ns;
    return hash_mix(looks->cost_ns, now_ns) % (2 * period_ns);
}

void target_look(struct ais_target *target)
{
    struct looks *looks = &target->looks;

    if (now_on(CLOCK_MONOTONIC) < looks->next_ns)
        return;

    uint64_t cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);
    bool any = false;

    for (struct member *member = target->members; member; member = member->next)
        any |= look_at_member(target, member);
    looks->next_ns = 0;
    if (!any)
        return;

    uint64_t now_ns = now_on(CLOCK_MONOTONIC);

    looks->first_ns = looks->first_ns ?: now_ns;
    learn_cost(looks, now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
    looks->next_ns = now_ns + pause_ns(looks, now_ns);
}
