/*
 * The counters that --serve exposes. They are kept by labels that outlive any one process, so they
 * never go backwards, and there is a limit to the values of each label.
 */
#pragma once

#include <stdio.h>

#include <ais-stats/target.h>

struct ledger;

/* NULL if memory ran out. */
struct ledger *ledger_new(void);
void ledger_free(struct ledger *ledger);

/* Adds what the target's processes have done since the last update. */
enum ais_status ledger_update(struct ledger *ledger, struct ais_target *target);

/* In Prometheus' text format. */
void ledger_write(const struct ledger *ledger, FILE *out);
