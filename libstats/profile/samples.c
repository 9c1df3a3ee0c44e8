#include "profile/samples.h"

#include "base/counts.h"
#include "profile/builder.h"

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
    if (sample->op && kinds >> SAMPLE_IO & 1)
        kinds &= ~(1U << SAMPLE_CPU);
    return weight_sum(sample, IN_SAMPLE, kinds);
}

void profile_sample(struct ais_profile *profile, struct ais_sample key, enum sample_kind kind,
                    uint64_t weight)
{
    weight_add(&key, IN_SAMPLE, kind, weight);
    profile_add(profile, AIS_SAMPLES, &key);
}
