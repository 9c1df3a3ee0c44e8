#include "derive/selection.h"

#include <stdlib.h>

#include "profile/column.h"

bool selection_open(struct selection *selection, const struct ais_profile *profile)
{
    size_t starts[AIS_TABLE_LIMIT + 1] = {0};

    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        starts[table + 1] = starts[table] + ais_profile_count(profile, table) + 1;
    *selection = (struct selection){profile, {calloc(starts[AIS_TABLE_LIMIT], sizeof(bool))}};
    for (unsigned table = 1; selection->kept[0] && table < AIS_TABLE_LIMIT; table++)
        selection->kept[table] = selection->kept[0] + starts[table];
    return selection->kept[0];
}

void selection_close(struct selection *selection)
{
    free(selection->kept[0]);
}

/* Returns whether any of what the table's kept rows refer to is new. */
static bool keep_references(struct selection *selection, const struct schema *schema)
{
    const struct ais_profile *profile = selection->profile;
    bool found_more = false;

    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type != COLUMN_ID || column->rule == RULE_DERIVED)
            continue;
        for (ais_id id = ais_profile_count(profile, schema->table); id; id--) {
            if (!selection->kept[schema->table][id])
                continue;
            ais_id target = column_get(column, ais_profile_row(profile, schema->table, id));
            bool *is_kept = &selection->kept[column->refers_to][target];

            found_more |= target && !*is_kept;
            *is_kept = true;
        }
    }
    return found_more;
}

void selection_complete(struct selection *selection)
{
    const struct schema *const *end = schemas_in_order();

    while (*end)
        end++;
    for (bool found_more = true; found_more;) {
        found_more = false;
        for (const struct schema *const *schema = end; schema > schemas_in_order(); schema--)
            found_more |= keep_references(selection, schema[-1]);
    }
}
