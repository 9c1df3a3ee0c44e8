/* Giving one thread of a root reader another user's rights to files, for a moment. */
#pragma once

#include "symbols/access.h"

enum {
    IMPERSONATED_GROUPS = 256,
};

struct impersonation {
    bool active;
    bool groups_changed;
    uid_t uid;
    gid_t gid;
    int dumpable;
    int death_signal;
    int group_count;
    gid_t groups[IMPERSONATED_GROUPS];
};

/* False if the thread still has more rights than the owner. Call impersonation_end() either way. */
bool impersonation_begin(struct impersonation *saved, const struct access *owner);
void impersonation_end(struct impersonation *saved);
