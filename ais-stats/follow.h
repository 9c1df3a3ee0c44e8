/* The loop of a launch or an attachment: waiting, checkpoints, the live view, and the report. */
#pragma once

#include "options.h"
#include "signals.h"

struct following {
    const struct options *options;
    struct ais_target *target;
    int pid;
    struct signals signals;
    struct live *live;       /* may be NULL */
    struct sampler *sampler; /* may be NULL */

    /* Returns whether to go on. */
    bool (*on_signal)(struct following *following, const struct signalfd_siginfo *signal);
    bool checkpoint_now; /* a handler's request */

    struct ais_profile *baseline; /* the report is of what happened since */
    bool has_checkpoint;
};

/* Returns whether the target has ended. It gives up after `limit_ns`, unless that is 0. */
bool follow_until(struct following *following, uint64_t limit_ns);

/* Everything so far, or since the baseline; NULL after a complaint. */
struct ais_profile *follow_snapshot(struct following *following);

/* Closes the target and writes the outputs. Returns whether all were written. */
bool follow_finish(struct following *following, struct ais_profile *profile);

/* Suspends the command, and its screen. */
void follow_stop_self(struct following *following, int signal);

/* Each live process takes a descriptor. */
void raise_descriptor_limit(void);
