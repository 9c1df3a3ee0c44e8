#include "profile/samples.h"

#include <ais-stats/waits.h>

#include "base/counts.h"
#include "profile/builder.h"
#include "rprof/waits.h"

void weight_add(void *row, enum weight_place place, enum sample_kind kind, uint64_t weight)
{
    size_t offset = sample_kinds[kind].offsets[place];

    if (offset)
        count_add((uint64_t *)((char *)row + offset), weight);
}

uint64_t weight_sum(const void *row, enum weight_place place, unsigned kinds)
{
    uint64_t sum = 0;

    for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        size_t offset = sample_kinds[kind].offsets[place];

        if (offset && kinds >> kind & 1)
            count_add(&sum, *(const uint64_t *)((const char *)row + offset));
    }
    return sum;
}

uint64_t sample_weight(const struct ais_sample *sample, unsigned kinds)
{
    if ((sample->op && kinds >> SAMPLE_IO & 1) || (sample->cause && kinds >> SAMPLE_WAIT & 1))
        kinds &= ~(1U << SAMPLE_CPU);
    return weight_sum(sample, IN_SAMPLE, kinds);
}

unsigned profile_sample_kinds(const struct ais_profile *profile)
{
    unsigned kinds = 0;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
            if (sample_weight(ais_profile_row(profile, AIS_SAMPLES, id), 1U << kind))
                kinds |= 1U << kind;
    }
    return kinds;
}

bool profile_has_waits(const struct ais_profile *profile)
{
    return ais_profile_count(profile, AIS_THREAD_CAUSES);
}

enum ais_time_cause cause_of_call(const struct ais_file *file)
{
    return (enum ais_time_cause)rprof_cause_of_call(file ? file->kind : RPROF_KIND_UNKNOWN);
}

enum ais_time_cause sample_cause(const struct ais_profile *profile, const struct ais_sample *sample)
{
    if (sample->op && !sample->cause)
        return cause_of_call(ais_profile_row(profile, AIS_FILES, sample->file));
    return sample->cause ? sample->cause : AIS_TIME_CPU;
}

const char *sample_object(const struct ais_profile *profile, const struct ais_sample *sample)
{
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, sample->file);

    return file && !*sample->object ? file->path : sample->object;
}

ais_id profile_sample(struct ais_profile *profile, struct ais_sample key, enum sample_kind kind,
                      uint64_t count, uint64_t weight)
{
    weight_add(&key, IN_SAMPLE_COUNT, kind, count);
    weight_add(&key, IN_SAMPLE, kind, weight);
    return profile_add(profile, AIS_SAMPLES, &key);
}
