/* A warm walk of 32 frames, beside libgcc's of the same stack. */
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#include "alone.h"
#include "nest.h"
#include "platform/clock.h"
#include "rounds.h"

enum {
    FRAMES = 32,
    ROUNDS = 101,
    WALKS = 200,
};

static unsigned frames_seen;

static _Unwind_Reason_Code ignore_frame(struct _Unwind_Context *context, void *unused)
{
    (void)context, (void)unused;
    return _URC_NO_REASON;
}

/* Ours stands in the place of the bare work, so that its own time is reported. */
static void walk_block(bool libgcc, size_t round, void *writer)
{
    (void)round;
    for (unsigned i = 0; i < WALKS; i++) {
        if (libgcc)
            _Unwind_Backtrace(ignore_frame, NULL);
        else
            unwind_here(writer);
    }
}

static void count_frames(void)
{
    const struct stack *stack = unwind_here(alone_writer());

    if (!stack->complete)
        abort();
    frames_seen = stack->count;
}

static void measure(void)
{
    struct comparison result = compare(walk_block, alone_writer(), ROUNDS, WALKS);

    count_frames();
    printf("warm walk of %u frames: %.2f us (quartiles %.2f to %.2f), target at most 2 us\n",
           frames_seen, result.bare_ns[1] / 1000, result.bare_ns[0] / 1000,
           result.bare_ns[2] / 1000);
    printf("libgcc's walk of that stack: %.1f x ours (quartiles %.1f to %.1f), no target\n",
           result.ratio[1], result.ratio[0], result.ratio[2]);
}

int main(void)
{
    alone_writer();

    uint64_t start_ns = clock_exact();

    nest(1, count_frames);
    printf("first walk of a process, %u frames: %.0f us (one run), no target\n", frames_seen,
           (double)(clock_exact() - start_ns) / 1000);
    nest(1 + FRAMES - frames_seen, measure);
    return 0;
}
