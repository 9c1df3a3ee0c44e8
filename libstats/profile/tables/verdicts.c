/* The tables of what was not measured, and of what to fix. */
#include "profile/tables/columns.h"

static const struct column gaps[] = {
    COLUMN(ais_gap, id, TEXT, KEY, "Stable name"),
    COLUMN(ais_gap, message, TEXT, KEY, "Cause and remedy"),
    COLUMN(ais_gap, count, U64, SUM, "Times that something was not measured"),
    {0},
};

static const struct column findings[] = {
    COLUMN(ais_finding, id, TEXT, KEY, "Stable name"),
    COLUMN(ais_finding, message, TEXT, KEY, "Evidence"),
    COLUMN(ais_finding, remedy, TEXT, LATEST, "Remedy"),
    COLUMN(ais_finding, path, TEXT, KEY, "File or directory"),
    COLUMN(ais_finding, location, ID, KEY, "Call site", AIS_LOCATIONS),
    COLUMN(ais_finding, time_ns, U64, MAX, "Thread time at stake"),
    COLUMN(ais_finding, elapsed_ns, U64, MAX, "Elapsed time at stake"),
    COLUMN(ais_finding, callee, TEXT, LATEST, "The library's function that the site called"),
    {0},
};

bool always_derived(const void *row)
{
    (void)row;
    return true;
}

const struct schema verdict_schemas[] = {
    {AIS_GAPS, "gaps", sizeof(struct ais_gap), gaps},
    {AIS_FINDINGS, "findings", sizeof(struct ais_finding), findings, .derived = always_derived},
    {0},
};
