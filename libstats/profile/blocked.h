/* The rows of AIS_BLOCKED. */
#pragma once

#include <ais-stats/waits.h>

/* The row of a thread of which no wait is known. */
static inline struct ais_blocked running_thread(ais_id process, int32_t tid)
{
    return (struct ais_blocked){
        process, tid, AIS_TIME_CPU, .holder_tid = -1, .holder_pid = -1, .elapsed_ns = AIS_UNKNOWN};
}

/* The row of the thread that holds what this one waits for, or 0. */
ais_id blocked_holder(const struct ais_profile *profile, const struct ais_blocked *thread);

/* Gives a thread that spins or sleeps in a library's wait the cause of that. */
void blocked_seal(struct ais_profile *profile);
