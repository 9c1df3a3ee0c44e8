/* The figures of a profile that a rule can name. */
#pragma once

#include <ais-stats/profile.h>

enum unit {
    TIME,
    BYTES,
    COUNT,
};

struct reading {
    uint64_t value;    /* AIS_UNKNOWN if there is none */
    const char *lacks; /* why it is unknown, or else why it may be too low; or NULL */
};

struct figure {
    const char *names; /* with | between; one that ends in a colon takes a name of the program's */
    const char *title;
    enum unit unit;
    struct reading (*read)(const struct ais_profile *profile, size_t which, const char *name);
    size_t which;
};

/* Ends at one without names. */
extern const struct figure figures[];

/* Why the profile's findings may lack one that is true of the job; or NULL. */
const char *findings_lack(const struct ais_profile *profile);
