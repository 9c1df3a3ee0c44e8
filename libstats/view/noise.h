/* How much two runs of one program may differ by chance. */
#pragma once

#include "view/changes.h"

/* What a list's changes are held against. */
struct noise {
    uint64_t floor;
    double sample[SIDES]; /* the weight of one; 0 if the list is not sampled */
    double sum[SIDES];    /* of the list, if the samples only divide that; else 0 */
};

/* `count` includes the rows that did not change. */
struct noise noise_of(const struct changes *changes, size_t count, const struct subject *subject,
                      const struct view views[SIDES]);

bool noise_explains(const struct noise *noise, const struct change *change,
                    const struct subject *subject);
