/*
 * Adding rows whose ids are those of another profile, or of a file. Merging, loading, windows and
 * grouping all come down to this.
 */
#pragma once

#include "profile/builder.h"
#include "profile/schema.h"

struct id_map {
    ais_id *ids; /* by foreign id, less one */
    ais_id count;
};

/* Set `profile`, and zero the rest. */
struct import {
    struct ais_profile *profile;
    bool keeps_derived; /* for a copy that will not be sealed again */
    struct id_map maps[AIS_TABLE_LIMIT];
    struct loose_end *loose_ends;
    size_t loose_count;
};

/*
 * Adds the table's next foreign row, and returns its id here. `row` is used as scratch space, and
 * NULL leaves one out. Tables come in the order of schemas_in_order(). A row whose key refers to
 * one that is not there is left out, and 0 is returned.
 */
ais_id import_row(struct import *import, const struct schema *schema, void *row);

/* Adds all of one table. */
void import_table(struct import *import, const struct schema *schema,
                  const struct ais_profile *from);

/* The id here of a foreign row, or 0. */
ais_id import_id(const struct import *import, unsigned table, ais_id foreign);

/* Fills in the references to rows that came later, and frees the import. */
void import_finish(struct import *import);

/* Seals a copy made with `keeps_derived`. False if memory ran out while it was made. */
bool profile_seal_as(struct ais_profile *copy, const struct ais_profile *original);
