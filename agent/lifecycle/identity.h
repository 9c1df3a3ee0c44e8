/* Who this process and its parent are. Safe in a signal handler. */
#pragma once

#include "lifecycle/handoff.h"

uint64_t identity_boot_time(void);

/* Takes from `handoff` whatever it proves, and the rest from /proc. */
void identity_of_self(struct rprof_identity *self, const struct handoff *handoff);
void identity_of_parent(struct rprof_identity *parent, const struct rprof_identity *self,
                        const struct handoff *handoff);
