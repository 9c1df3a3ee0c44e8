/* Changing a histogram, whose counts are on the heap. False means that memory ran out. */
#pragma once

#include <ais-stats/profile.h>

/* Widens it to hold the buckets from `first` up to but not including `end`. */
bool histogram_cover(struct ais_histogram *histogram, unsigned first, unsigned end);
bool histogram_add(struct ais_histogram *sum, const struct ais_histogram *histogram);
void histogram_subtract(struct ais_histogram *later, const struct ais_histogram *earlier);
