#include "memory/draw.h"

#include "publish/index.h"
#include "rprof/memory.h"

enum {
    /* From twice as many live samples, the interval doubles with each this many more. */
    SAMPLES_PER_DOUBLING = 8 * 1024,
    MOST_DOUBLINGS = 14,
};

__thread struct byte_draw this_draw;

static __thread struct byte_draw second_draw;
static __thread uint64_t random_state; /* 0 until the thread first allocates */
static uint32_t threads_seen;

/* Not from the cycle counter, which a sandbox may have forbidden. */
static uint64_t random_up_to(uint64_t limit)
{
    random_state += 0x9e3779b97f4a7c15;
    return (uint64_t)((unsigned __int128)hash_word(random_state) * limit >> 32);
}

/* Not by the heap's bytes, of which one reservation may have terabytes. */
static uint64_t interval_for(uint32_t live_samples)
{
    uint32_t doublings = (live_samples / SAMPLES_PER_DOUBLING ?: 1) - 1;

    return (uint64_t)RPROF_HEAP_INTERVAL_BYTES
           << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);
}

/* The first point is as far as it would be from any byte of a draw that had always run. */
static void restart(struct byte_draw *draw, uint64_t interval)
{
    uint64_t sum = random_up_to(interval) + random_up_to(interval);

    draw->interval = interval;
    draw->countdown = 1 + (sum > interval / 2 ? sum - interval / 2 : interval / 2 - sum);
}

/* The first walk of a stack costs more than the agent's start, and most processes never need it. */
static void start_thread(void)
{
    uint32_t earlier = __atomic_fetch_add(&threads_seen, 1, __ATOMIC_RELAXED);

    random_state = (uintptr_t)&this_draw ^ (uint64_t)hash_word(earlier) << 32;
    this_draw.countdown = earlier ? 0 : RPROF_HEAP_UNSAMPLED_BYTES;
}

void draw_process_forked(uint32_t pid)
{
    this_draw = (struct byte_draw){.countdown = RPROF_HEAP_UNSAMPLED_BYTES};
    random_state ^= (uint64_t)hash_word(pid) << 32;
}

static uint64_t weigh_points(struct byte_draw *draw, size_t bytes)
{
    uint64_t next = draw->countdown, interval = draw->interval, weight = 0;

    for (; next <= bytes; weight += interval)
        next += interval / 2 + random_up_to(interval);
    draw->countdown = next - bytes;
    return weight;
}

uint64_t draw_weight(size_t bytes, uint32_t live_samples)
{
    if (!random_state)
        start_thread();
    if (bytes < this_draw.countdown) {
        this_draw.countdown -= bytes;
        return 0;
    }

    uint64_t wanted = interval_for(live_samples);

    if (!this_draw.interval)
        restart(&this_draw, wanted);

    uint64_t interval = this_draw.interval;
    uint64_t weight = bytes >= interval + interval / 2 ? bytes : weigh_points(&this_draw, bytes);

    if (interval != wanted)
        restart(&this_draw, wanted);
    return weight;
}

uint64_t draw_again(uint64_t weight, uint64_t interval)
{
    if (weight >= interval)
        return weight;
    if (second_draw.interval != interval)
        restart(&second_draw, interval);
    return weigh_points(&second_draw, weight);
}
