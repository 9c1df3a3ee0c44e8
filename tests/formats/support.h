/* What the unit tests of profiles share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "profile/builder.h"

#include <ais-stats/report.h>

/* Unsealed, with a few rows in every table. Keys come from small sets, so that two overlap. */
struct ais_profile *random_profile(unsigned seed);

/* Seals it, and returns it. */
struct ais_profile *sealed(struct ais_profile *profile);

/* A file in memory that holds the report, positioned at its start. */
int report_file(const struct ais_profile *profile, enum ais_format format);

/* Holds the two to the same JSON report and the same saved bytes. */
void assert_same_profile(const struct ais_profile *a, const struct ais_profile *b);
