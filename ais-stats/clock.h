/* Deadlines, in nanoseconds by ais_monotonic_ns(). */
#pragma once

#include <stdint.h>

#include <ais-stats/base.h>

#define SECOND_NS UINT64_C(1000000000)
#define NEVER UINT64_MAX
