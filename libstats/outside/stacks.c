#include "outside/stacks.h"

#include <stdlib.h>

#include "base/array.h"

enum {
    MOST_FRAMES = 1 << 20,
};

/* A caller's number is below its callee's. */
struct kept_frame {
    const char *marker;
    uint64_t address;
    uint32_t script;
    uint32_t region;
    uint32_t caller;
};

static uint32_t hash_of(struct kept_frame frame)
{
    return (uint32_t)hash_mix(hash_mix(frame.script, frame.address << 16), frame.caller);
}

static uint32_t find(const struct stacks *stacks, struct kept_frame frame)
{
    uint32_t hash = hash_of(frame), probes = 0, number;

    while ((number = index_next(&stacks->index, hash, &probes))) {
        const struct kept_frame *known = &stacks->frames[number - 1];

        if (known->address == frame.address && known->region == frame.region &&
            known->script == frame.script && known->marker == frame.marker &&
            known->caller == frame.caller)
            break;
    }
    return number;
}

static uint32_t intern(struct stacks *stacks, struct kept_frame frame)
{
    uint32_t number = find(stacks, frame);

    if (number || stacks->count == MOST_FRAMES ||
        !array_grow(&stacks->frames, stacks->count, sizeof(frame)) ||
        !index_add(&stacks->index, hash_of(frame), stacks->count + 1))
        return number;
    stacks->frames[stacks->count] = frame;
    return ++stacks->count;
}

static struct kept_frame to_keep(struct subject *subject, const struct raw_frame *frame,
                                 uint32_t caller)
{
    uint32_t region = frame->script ? 0 : code_map_find(&subject->code, frame->address);

    return (struct kept_frame){NULL, frame->address, frame->script, region, caller};
}

uint32_t stacks_push(struct stacks *stacks, struct subject *subject, uint32_t caller,
                     const struct raw_frame *frames, size_t count)
{
    while (count && (caller = intern(stacks, to_keep(subject, &frames[--count], caller))))
        continue;
    return caller;
}

uint32_t stacks_add(struct stacks *stacks, struct subject *subject, const struct raw_stack *stack)
{
    uint32_t marker = stack->marker ? intern(stacks, (struct kept_frame){stack->marker}) : 0;

    return stacks_push(stacks, subject, marker, stack->frames, stack->count);
}

uint32_t stacks_find(const struct stacks *stacks, struct subject *subject,
                     const struct raw_stack *stack)
{
    uint32_t number = stack->marker ? find(stacks, (struct kept_frame){stack->marker}) : 0;
    size_t count = stack->count;

    while (count && (number = find(stacks, to_keep(subject, &stack->frames[--count], number))))
        continue;
    return number;
}

uint32_t stacks_below_scripts(const struct stacks *stacks, uint32_t stack)
{
    uint32_t below = stack;

    for (; stack; stack = stacks->frames[stack - 1].caller)
        below = stacks->frames[stack - 1].script ? stacks->frames[stack - 1].caller : below;
    return below;
}

static ais_id push(const struct kept_frame *kept, const struct subject *subject,
                   struct ais_profile *profile, const ais_id *ids)
{
    struct raw_frame frame = {kept->address, .script = kept->script};

    return kept->marker ? symbolizer_push_marker(profile, 0, kept->marker)
                        : subject_push(subject, profile, ids[kept->caller], &frame, kept->region);
}

ais_id *stacks_name(const struct stacks *stacks, const struct subject *subject,
                    struct ais_profile *profile)
{
    ais_id *ids = calloc((size_t)stacks->count + 1, sizeof(*ids));

    if (!ids)
        return NULL;
    for (uint32_t i = 0; i < stacks->count; i++) {
        uint32_t caller = stacks->frames[i].caller;

        /* The caller goes just before, since its instruction helps to name the callee. */
        if (caller && caller != i)
            push(&stacks->frames[caller - 1], subject, profile, ids);
        ids[i + 1] = push(&stacks->frames[i], subject, profile, ids);
    }
    if (subject->symbolizer)
        ids[0] = symbolizer_push_marker(profile, 0, MARKER_UNSAMPLED);
    return ids;
}

void stacks_free(struct stacks *stacks)
{
    free(stacks->frames);
    index_free(&stacks->index);
}
