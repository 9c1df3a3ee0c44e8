/*
 * One walk over the tree of frames, so the cost does not depend on how deep the stacks are. A frame
 * adds its subtree to its function only if no caller is in that function: recursion counts once.
 */
#include "base/counts.h"
#include "profile/samples.h"
#include "profile/store.h"

#include <stdlib.h>

struct node {
    uint64_t weights[SAMPLE_KINDS]; /* its own at first, then its subtree's */
    uint64_t computing_ns;
    ais_id first_callee;
    ais_id sibling;
};

struct walk {
    struct ais_profile *profile;
    struct node *nodes;       /* by frame; 0 is the root */
    uint32_t *open_functions; /* how often each is on the present stack */
    uint32_t *open_locations;
};

/* A frame's rows, and ids that are 0 where there is none. */
struct place {
    ais_id caller;
    ais_id location_id;
    ais_id function_id;
    struct ais_location *location;
    struct ais_function *function;
};

static struct place place_of(struct ais_profile *profile, ais_id id)
{
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, id);
    struct place place = {frame->caller < id ? frame->caller : 0};

    if (ais_profile_row(profile, AIS_LOCATIONS, frame->location))
        place.location_id = frame->location;
    place.location = profile_edit(profile, AIS_LOCATIONS, place.location_id);
    if (ais_profile_row(profile, AIS_FUNCTIONS, place.location->function))
        place.function_id = place.location->function;
    place.function = profile_edit(profile, AIS_FUNCTIONS, place.function_id);
    return place;
}

static void add_own_weights(struct walk *walk)
{
    for (ais_id id = ais_profile_count(walk->profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(walk->profile, AIS_SAMPLES, id);

        if (!ais_profile_row(walk->profile, AIS_FRAMES, sample->stack))
            continue;
        struct place place = place_of(walk->profile, sample->stack);
        for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
            uint64_t weight = sample_weight(sample, 1U << kind);

            count_add(&walk->nodes[sample->stack].weights[kind], weight);
            weight_add(place.location, IN_LINE_SELF, kind, weight);
            weight_add(place.function, IN_FUNCTION_SELF, kind, weight);
        }
        if (!sample->op && !sample->cause) {
            count_add(&walk->nodes[sample->stack].computing_ns, sample->cpu_ns);
            count_add(&place.function->self_computing_ns, sample->cpu_ns);
        }
    }
}

static void link_tree(struct walk *walk)
{
    for (ais_id id = ais_profile_count(walk->profile, AIS_FRAMES); id; id--) {
        struct node *node = &walk->nodes[id];
        struct node *caller = &walk->nodes[place_of(walk->profile, id).caller];

        for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
            count_add(&caller->weights[kind], node->weights[kind]);
        count_add(&caller->computing_ns, node->computing_ns);
        node->sibling = caller->first_callee;
        caller->first_callee = id;
    }
}

static void enter(struct walk *walk, ais_id id)
{
    const struct node *node = &walk->nodes[id];
    struct place place = place_of(walk->profile, id);
    bool is_new_line = !walk->open_locations[place.location_id]++;
    bool is_new_function = !walk->open_functions[place.function_id]++;

    for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        if (is_new_line)
            weight_add(place.location, IN_LINE_TOTAL, kind, node->weights[kind]);
        if (is_new_function)
            weight_add(place.function, IN_FUNCTION_TOTAL, kind, node->weights[kind]);
    }
    if (is_new_function)
        count_add(&place.function->total_computing_ns, node->computing_ns);
}

/* Leaves a frame, and the callers that are done with it. Returns the next to enter, or 0. */
static ais_id leave(struct walk *walk, ais_id id)
{
    while (id) {
        struct place place = place_of(walk->profile, id);

        walk->open_locations[place.location_id]--;
        walk->open_functions[place.function_id]--;
        if (walk->nodes[id].sibling)
            return walk->nodes[id].sibling;
        id = place.caller;
    }
    return 0;
}

static bool is_hotter(const struct ais_location *a, const struct ais_location *b)
{
    if (a->self_cpu_ns != b->self_cpu_ns)
        return a->self_cpu_ns > b->self_cpu_ns;
    return weight_sum(a, IN_LINE_TOTAL, SAMPLES_OF_WORK) >
           weight_sum(b, IN_LINE_TOTAL, SAMPLES_OF_WORK);
}

static void find_hottest(struct ais_profile *profile)
{
    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_LOCATIONS); id++) {
        const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, id);
        struct ais_function *function = profile_edit(profile, AIS_FUNCTIONS, location->function);
        const struct ais_location *best =
            ais_profile_row(profile, AIS_LOCATIONS, function->hottest);

        if (!best || is_hotter(location, best))
            function->hottest = id;
    }
}

void attribute_samples(struct ais_profile *profile)
{
    struct walk walk = {
        profile,
        calloc(ais_profile_count(profile, AIS_FRAMES) + 1, sizeof *walk.nodes),
        calloc(ais_profile_count(profile, AIS_FUNCTIONS) + 1, sizeof *walk.open_functions),
        calloc(ais_profile_count(profile, AIS_LOCATIONS) + 1, sizeof *walk.open_locations),
    };

    if (walk.nodes && walk.open_functions && walk.open_locations) {
        add_own_weights(&walk);
        link_tree(&walk);
        for (ais_id id = walk.nodes[0].first_callee; id;) {
            enter(&walk, id);
            id = walk.nodes[id].first_callee ? walk.nodes[id].first_callee : leave(&walk, id);
        }
        find_hottest(profile);
    } else {
        profile_out_of_memory(profile);
    }
    free(walk.nodes);
    free(walk.open_functions);
    free(walk.open_locations);
}
