#include "view/stack_size.h"

#include "base/counts.h"
#include "view/naming.h"

#include <ais-stats/log.h>
#include <errno.h>
#include <stdlib.h>

#include <ais-stats/waits.h>

enum {
    WALKED_FRAME_BYTES = 16,
    NAMED_FRAME_BYTES = 64, /* besides its names */
};

static uint64_t frame_bytes(const struct ais_profile *profile, ais_id id, bool with_names)
{
    const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, id);

    if (!with_names || !location)
        return WALKED_FRAME_BYTES;

    const struct ais_function *function = function_at(profile, id);

    return NAMED_FRAME_BYTES + strlen(function->name) + strlen(function->module) +
           strlen(location->source);
}

static int check_stacks(const struct view *view, unsigned table, size_t stack_offset,
                        bool with_names)
{
    ais_id rows = view_count(view, table);
    ais_id frames = rows ? ais_profile_count(view->profile, AIS_FRAMES) : 0;
    uint64_t *sizes = calloc((size_t)frames + 1, sizeof *sizes), total = 0;

    if (!sizes)
        return ENOMEM;
    for (ais_id id = 1; id <= frames; id++) {
        const struct ais_frame *frame = ais_profile_row(view->profile, AIS_FRAMES, id);

        sizes[id] = sizes[frame->caller] + frame_bytes(view->profile, frame->location, with_names);
    }
    for (ais_id i = 0; i < rows; i++)
        count_add(&total,
                  sizes[*(const ais_id *)((const char *)view_row(view, table, i) + stack_offset)]);
    free(sizes);
    return stacks_fit(total, rows) ? 0 : E2BIG;
}

int check_sample_stacks(const struct view *view)
{
    return check_stacks(view, AIS_SAMPLES, offsetof(struct ais_sample, stack), false);
}

int check_call_stacks(const struct view *view)
{
    return check_stacks(view, AIS_CALLS, offsetof(struct ais_call, stack), true)
               ?: check_stacks(view, AIS_BLOCKED, offsetof(struct ais_blocked, stack), true)
 ?: check_stacks(view, AIS_SLOWEST_CALLS, offsetof(struct ais_slow_call, stack), true);
}
