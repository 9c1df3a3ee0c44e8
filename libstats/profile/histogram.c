#include "profile/histogram.h"

#include "base/counts.h"
#include "rprof/buckets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t ais_bucket_floor(unsigned bucket)
{
    return bucket < RPROF_ALL_BUCKETS ? rprof_bucket_floor(bucket) : UINT64_MAX;
}

uint64_t ais_histogram_count(const struct ais_histogram *histogram)
{
    uint64_t count = 0;

    for (uint32_t i = 0; i < histogram->length; i++)
        count_add(&count, histogram->counts[i]);
    return count;
}

uint64_t ais_histogram_quantile(const struct ais_histogram *histogram, double fraction)
{
    /* The margin keeps 0.99 x 100 from rounding up to 100. */
    double rank = ceil(fmin(fraction, 1) * (double)ais_histogram_count(histogram) - 1e-9);
    uint64_t seen = 0;

    for (uint32_t i = 0; i < histogram->length; i++) {
        count_add(&seen, histogram->counts[i]);
        if (seen && (double)seen >= rank)
            return ais_bucket_floor(histogram->first + i);
    }
    return AIS_UNKNOWN;
}

bool histogram_cover(struct ais_histogram *histogram, unsigned first, unsigned end)
{
    unsigned old_end = histogram->first + histogram->length;

    if (histogram->length) {
        first = first < histogram->first ? first : histogram->first;
        end = end > old_end ? end : old_end;
    }
    if (end - first == histogram->length)
        return true;

    uint64_t *counts = calloc(end - first, sizeof *counts);
    if (!counts)
        return false;
    if (histogram->length)
        memcpy(counts + (histogram->first - first), histogram->counts,
               histogram->length * sizeof *counts);
    free(histogram->counts);
    *histogram = (struct ais_histogram){first, end - first, counts};
    return true;
}

bool histogram_add(struct ais_histogram *sum, const struct ais_histogram *histogram)
{
    unsigned from = 0;
    unsigned to = histogram->length;

    while (from < to && !histogram->counts[from])
        from++;
    while (from < to && !histogram->counts[to - 1])
        to--;
    if (from == to)
        return true;
    if (!histogram_cover(sum, histogram->first + from, histogram->first + to))
        return false;
    for (unsigned i = from; i < to; i++)
        count_add(&sum->counts[histogram->first + i - sum->first], histogram->counts[i]);
    return true;
}

void histogram_subtract(struct ais_histogram *later, const struct ais_histogram *earlier)
{
    for (uint32_t i = 0; i < later->length; i++) {
        uint32_t there = later->first + i - earlier->first;

        if (there < earlier->length)
            later->counts[i] = count_difference(later->counts[i], earlier->counts[there]);
    }
}
