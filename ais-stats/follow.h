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
    struct ais_profile *result;   /* taken early, when --duration is shorter than a launch */
    bool has_checkpoint;
};

/* Until the target ends; or, unless it was launched, --duration is over or the user leaves.
 */
void follow(struct following *following);

/* Writes the outputs and closes everything. Returns the status that those and --fail-on give. */
int follow_finish(struct following *following);

/* Suspends the command, and its screen. */
void follow_stop_self(struct following *following, int signal);

/* Each live process takes a descriptor. */
void raise_descriptor_limit(void);
