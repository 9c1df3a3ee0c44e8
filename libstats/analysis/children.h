/* Naming the child that a wait was for, which the agent knows only as "process PID". */
#pragma once

#include <ais-stats/profile.h>

struct children {
    struct ais_profile *profile;
    const struct ais_process **sorted; /* by parent, then pid */
    size_t count;
};

/* Without memory, the profile is told, and no child is found. */
struct children children_open(struct ais_profile *profile);
void children_close(struct children *children);

/* The command of the child that `object` names, or `otherwise`. */
const char *children_command(const struct children *children, ais_id parent, const char *object,
                             const char *otherwise);

/* Gives the threads that are blocked on a child its command as their object. */
void children_name_blocked(const struct children *children);

/* Whether a wait for a child was only until its exec. */
bool is_child_start(const char *object);
