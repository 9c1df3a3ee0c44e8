#include "view/imbalance.h"

#include "base/counts.h"
#include "profile/column.h"

static struct imbalance spread_of(const struct view *view, const char *measure)
{
    const struct column *column = schema_column(schema_of(AIS_RUNS), measure);
    const struct listing *runs = &view->tables[AIS_RUNS];
    struct imbalance spread = {measure, UINT64_MAX};
    __uint128_t sum = 0;

    for (ais_id i = 0; i < runs->count; i++) {
        uint64_t value = count_or_zero(column_get(column, view_row(view, AIS_RUNS, i)));

        sum += value;
        if (value < spread.least)
            spread.least = value;
        if (value > spread.most || !spread.most_run) {
            spread.most = value;
            spread.most_run = runs->ids[i];
        }
    }
    spread.mean = runs->count ? sum / runs->count : 0;
    return spread;
}

bool imbalance_measure(const struct view *view, struct imbalance measures[IMBALANCE_MEASURES])
{
    static const char *const names[IMBALANCE_MEASURES] = {
        "elapsed_ns", "cpu_ns", "io_wait_ns", "storage_wait_ns", "read.bytes", "write.bytes"};

    if (view_count(view, AIS_RUNS) < 2)
        return false;
    for (unsigned i = 0; i < IMBALANCE_MEASURES; i++)
        measures[i] = spread_of(view, names[i]);
    return true;
}
