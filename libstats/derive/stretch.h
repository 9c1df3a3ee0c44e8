/* The instants that a cut keeps. With a phase they are many ranges, and differ by process. */
#pragma once

#include <ais-stats/log.h>

/* After `from_ns`, up to and with `to_ns`. */
struct range {
    ais_id process;
    uint64_t from_ns;
    uint64_t to_ns;
};

/* In order, and none touches another. */
struct ranges {
    const struct range *first;
    const struct range *end;
};

struct stretch {
    struct range *ranges;
    struct ranges *by_process; /* 0 has the union of all, as has a process with no such phase */
    uint64_t unlisted_passes;  /* through the phase, whose times were not recorded */
};

/* Fails, with the reason, if the profile has no such stretch. Close it in either case. */
enum ais_status stretch_open(struct stretch *stretch, const struct ais_profile *profile,
                             const struct ais_cut_options *options);
void stretch_close(struct stretch *stretch);

/* Those that meet the time from `start_ns` to `end_ns`, which may be one instant. */
struct ranges ranges_meeting(struct ranges ranges, uint64_t start_ns, uint64_t end_ns);

/* The part of `amount` that lies in them, if it is spread evenly over that time. */
uint64_t ranges_portion(struct ranges ranges, uint64_t amount, uint64_t start_ns, uint64_t end_ns);

/* Narrows that time to the first and last of it that they hold. False if they hold none. */
bool ranges_clip(struct ranges ranges, uint64_t *start_ns, uint64_t *end_ns);
