/*
 * Merging many profiles, one at a time. A file's row is summed over processes, so one process
 * cannot be taken out of a profile: where two inputs share a process, all of one input has to go.
 * If that is one that was added already, the sum is made again without it.
 */
#include "analysis/seal.h"
#include "base/array.h"
#include "base/failure.h"
#include "base/index.h"
#include "profile/builder.h"
#include "profile/log.h"

#include <stdlib.h>

/* A process, as one input saw it. */
struct sighting {
    uint64_t key;
    uint64_t start_ns; /* 0 unless the input is a window */
    uint64_t end_ns;
    size_t input;
};

struct input {
    bool is_used;
    ais_id processes;
    size_t compared_with; /* the newcomer, plus one, that `covered` is about */
    ais_id covered;       /* its processes of which the newcomer knows at least as much */
};

struct merge {
    ais_profile_source *source;
    void *context;
    struct input *inputs;
    struct ais_profile *only; /* the first input, while there is no second */
    struct ais_profile *sum;
    struct ais_profile *gaps;
    bool is_stale; /* `sum` holds an input that has been superseded */

    struct sighting *sightings;
    uint32_t sighting_count;
    struct index index; /* of the sightings, by key */
    size_t *rivals;     /* the inputs that share a process with the newcomer */
    size_t rival_count;
};

static struct sighting sighting_of(const struct ais_profile *profile, ais_id id, size_t input)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    const struct ais_run *run = ais_profile_row(profile, AIS_RUNS, process->run);
    uint64_t start_ns = run && run->window ? process->start_ns : 0;

    /* However late a reader came, it saw no more of a process that had ended than any other. */
    return (struct sighting){process->key, start_ns,
                             process->state == AIS_RUNNING ? process->end_ns : UINT64_MAX, input};
}

static uint32_t hash_of(const struct merge *merge, const struct sighting *sighting)
{
    return (uint32_t)hash_mix((uintptr_t)merge, sighting->key);
}

static bool covers(const struct sighting *wide, const struct sighting *narrow)
{
    return wide->start_ns <= narrow->start_ns && wide->end_ns >= narrow->end_ns;
}

static bool overlap(const struct sighting *a, const struct sighting *b)
{
    return a->key == b->key &&
           (a->start_ns == b->start_ns || (a->start_ns < b->end_ns && b->start_ns < a->end_ns));
}

/* Notes the rivals that a sighting meets, and returns whether one of them knows as much. */
static bool compare(struct merge *merge, const struct sighting *new)
{
    bool is_known = false;
    uint32_t probes = 0;

    for (uint32_t number; (number = index_next(&merge->index, hash_of(merge, new), &probes));) {
        const struct sighting *old = &merge->sightings[number - 1];
        struct input *rival = &merge->inputs[old->input];

        if (!rival->is_used || !overlap(old, new))
            continue;
        if (rival->compared_with != new->input + 1) {
            rival->compared_with = new->input + 1;
            rival->covered = 0;
            merge->rivals[merge->rival_count++] = old->input;
        }
        rival->covered += covers(new, old);
        is_known |= covers(old, new);
    }
    return is_known;
}

/* Whether to use an input. If so, those that it supersedes are dropped. */
static bool admit(struct merge *merge, const struct ais_profile *profile, size_t input)
{
    ais_id count = ais_profile_count(profile, AIS_PROCESSES);
    ais_id known = 0;
    bool supersedes = true;

    merge->rival_count = 0;
    for (ais_id id = 1; id <= count; id++) {
        struct sighting sighting = sighting_of(profile, id, input);

        known += compare(merge, &sighting);
    }
    if (count && known == count)
        return false;
    for (size_t i = 0; i < merge->rival_count; i++) {
        const struct input *rival = &merge->inputs[merge->rivals[i]];

        supersedes &= rival->covered == rival->processes;
    }
    if (!supersedes) {
        profile_gap(
            merge->gaps, "overlapping-input", 1,
            "input %zu was left out, as it shares only some of its processes with input %zu "
            "and they would have been counted twice; read the two apart",
            input + 1, merge->rivals[0] + 1);
        return false;
    }
    for (size_t i = 0; i < merge->rival_count; i++)
        merge->inputs[merge->rivals[i]].is_used = false;
    merge->is_stale |= merge->rival_count != 0;
    return true;
}

static bool remember(struct merge *merge, struct sighting sighting)
{
    if (!array_grow(&merge->sightings, merge->sighting_count, sizeof sighting))
        return false;
    merge->sightings[merge->sighting_count++] = sighting;
    return index_add(&merge->index, hash_of(merge, &sighting), merge->sighting_count);
}

static void add_to_sum(struct merge *merge, struct ais_profile *profile)
{
    if (!profile || merge->is_stale) {
        ais_profile_free(profile);
        return;
    }
    profile_absorb(merge->sum, profile);
    log_keep_budget(merge->sum);
}

static enum ais_status fetch(struct merge *merge, size_t input, struct ais_profile **profile)
{
    enum ais_status status = merge->source(merge->context, input, profile);

    if (status == AIS_NO_MEMORY)
        profile_out_of_memory(merge->gaps);
    else if (status != AIS_OK)
        profile_gap(merge->gaps, "unreadable-input", 1, "An input was left out: %s",
                    ais_error_message());
    return status;
}

static enum ais_status add_all(struct merge *merge, size_t count)
{
    enum ais_status failure = AIS_OK;
    size_t used = 0;

    for (size_t input = 0; input < count; input++) {
        struct ais_profile *profile = NULL;

        if ((failure = fetch(merge, input, &profile)) != AIS_OK)
            continue;
        if (!admit(merge, profile, input)) {
            ais_profile_free(profile);
            continue;
        }
        merge->inputs[input] = (struct input){true, ais_profile_count(profile, AIS_PROCESSES)};
        for (ais_id id = 1; id <= merge->inputs[input].processes; id++)
            if (!remember(merge, sighting_of(profile, id, input)))
                profile_out_of_memory(merge->gaps);

        add_to_sum(merge, merge->only);
        merge->only = used++ ? NULL : profile;
        if (!merge->only)
            add_to_sum(merge, profile);
    }
    return used ? AIS_OK : failure;
}

static void add_again(struct merge *merge, size_t count)
{
    ais_profile_free(merge->sum);
    merge->sum = profile_new();
    merge->is_stale = false;
    for (size_t input = 0; merge->sum && input < count; input++) {
        struct ais_profile *profile = NULL;

        if (merge->inputs[input].is_used && fetch(merge, input, &profile) == AIS_OK)
            add_to_sum(merge, profile);
    }
}

static enum ais_status finish(struct merge *merge, size_t count, struct ais_profile **merged)
{
    if (merge->only && !ais_profile_count(merge->gaps, AIS_GAPS) && profile_is_whole(merge->gaps)) {
        *merged = merge->only;
        return AIS_OK;
    }
    add_to_sum(merge, merge->only);
    if (merge->is_stale)
        add_again(merge, count);

    struct ais_profile *sum = merge->sum;
    merge->sum = NULL;
    if (sum)
        profile_merge(sum, merge->gaps);
    return profile_deliver(sum, merged);
}

enum ais_status ais_profile_merge(ais_profile_source *source, void *context, size_t count,
                                  struct ais_profile **merged)
{
    if (!source || !merged)
        return fail(AIS_INVALID_ARGUMENT, "a merge needs a source and a place for its result");

    struct merge merge = {
        source,
        context,
        .inputs = calloc(count + 1, sizeof *merge.inputs),
        .sum = profile_new(),
        .gaps = profile_new(),
        .rivals = calloc(count + 1, sizeof *merge.rivals),
    };
    bool is_ready = merge.inputs && merge.sum && merge.gaps && merge.rivals;
    enum ais_status status = is_ready ? add_all(&merge, count) : profile_deliver(NULL, merged);

    *merged = NULL;
    if (is_ready && status == AIS_OK)
        status = finish(&merge, count, merged);
    ais_profile_free(merge.sum);
    ais_profile_free(merge.gaps);
    index_free(&merge.index);
    free(merge.sightings);
    free(merge.rivals);
    free(merge.inputs);
    return status;
}
