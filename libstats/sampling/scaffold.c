/* Weak stand-ins that keep the library linking until every part is written. */
#include "sampling/decode.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
__attribute__((weak)) void symbolizer_check_jit(struct decoder *decoder) {}
__attribute__((weak)) struct ais_usage decode_usage(const struct rprof_usage *usage) { return (struct ais_usage){0}; }
