/*
 * Waits that only a stack shows: in MPI, for a GPU and in OpenMP's barriers. These libraries spin,
 * poll or sleep as they see fit, and it is all one wait to the line that called them.
 */
#pragma once

#include <ais-stats/profile.h>

struct library_wait {
    enum ais_time_cause cause; /* AIS_TIME_NONE if there is no such wait */
    const char *object;        /* the call or the barrier; a literal */
};

/* The wait that time of this cause, on this stack, is a part of. Files and faults are never. */
struct library_wait library_wait_at(const struct ais_profile *profile, ais_id stack,
                                    enum ais_time_cause cause);

bool function_is_openmp(const struct ais_function *function);

/* Whether it is one of MPI's or a GPU library's calls that may wait. */
bool library_call_waits(const struct ais_function *function);

/*
 * Gives a sample's key that cause and object, and returns whether there was such a wait. If it was
 * computing, it is now an estimated wait, which lacks its `wait_ns`.
 */
bool library_wait_relabel(const struct ais_profile *profile, struct ais_sample *key);
