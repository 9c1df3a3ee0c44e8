/* Some of a profile's rows, with all that they refer to. Windows and cuts are made of these. */
#pragma once

#include "profile/schema.h"

struct selection {
    const struct ais_profile *profile;
    bool *kept[AIS_TABLE_LIMIT]; /* by id */
};

/* With no row kept. False if memory ran out. Close it in either case. */
bool selection_open(struct selection *selection, const struct ais_profile *profile);
void selection_close(struct selection *selection);

/* Keeps whatever the kept rows refer to. */
void selection_complete(struct selection *selection);
