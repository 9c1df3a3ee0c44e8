/* Who this process and its parent are. Safe in a signal handler. */
#pragma once

#include "lifecycle/handoff.h"

uint64_t identity_boot_time(void);

/* How long the process has existed: exactly if its parent said when it was born, else at least. */
uint64_t identity_age(const struct handoff *handoff);

/* Takes from `handoff` whatever it proves, and the rest from /proc. */
void identity_of_self(struct rprof_identity *self, const struct handoff *handoff);
void identity_of_parent(struct rprof_identity *parent, const struct rprof_identity *self,
                        const struct handoff *handoff);
