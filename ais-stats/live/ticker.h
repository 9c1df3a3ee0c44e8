/* One line of text, or one JSON object, for an interval. */
#pragma once

#include "live/interval.h"
#include "options.h"

/* Returns false if nobody reads the standard output any more. */
bool ticker_print(const struct options *options, const struct interval *interval);
