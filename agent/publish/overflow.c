#include "publish/overflow.h"

void overflow_count(const struct outcome *outcome)
{
    if (!segment.overflow)
        return;

    bool by_kind = outcome->op < RPROF_OP_OPEN;
    unsigned index = by_kind ? (outcome->op == RPROF_OP_WRITE) * RPROF_KINDS + outcome->kind
                             : 2 * RPROF_KINDS + outcome->op - RPROF_OP_OPEN;
    struct rprof_overflow *record = &segment.overflow[index];

    rprof_store(&record->kind, by_kind ? outcome->kind : RPROF_KIND_UNKNOWN);
    rprof_release(&record->op, outcome->op);
    rprof_add_shared(&record->ops, 1);
    rprof_add_shared(&record->time_ns, outcome->time_ns);
    if (outcome->error)
        rprof_add_shared(&record->errors, 1);
    else if (by_kind)
        rprof_add_shared(&record->bytes, outcome->bytes);
}
