/* Weak stand-ins that keep the library linking until every part is written. */
#include "outside/outside.h"
#include "profile/schema.h"
#include "symbols/symbolizer.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK const struct schema async_schemas[1], outside_schemas[1], counter_schemas[1], gpu_schemas[1];
WEAK void findings_diagnose(struct ais_profile *profile)
{
}
WEAK void sampling_decode(struct decoder *decoder)
{
}
WEAK void async_decode(struct decoder *decoder)
{
}
WEAK void gpu_decode(struct decoder *decoder)
{
}
WEAK void counters_decode(struct decoder *decoder)
{
}
WEAK void outside_decode(struct decoder *decoder)
{
}
WEAK ais_id sampling_call_stack(struct decoder *decoder, const struct rprof_writer *writer)
{
    return 0;
}
WEAK struct symbolizer *symbolizer_new(bool network)
{
    static char c;
    return (void *)&c;
}
WEAK void symbolizer_free(struct symbolizer *symbolizer)
{
}
WEAK ais_id symbolizer_push(struct decoder *decoder, ais_id caller, rprof_ref origin,
                            uint64_t address)
{
    return caller;
}
WEAK ais_id symbolizer_push_marker(struct ais_profile *profile, ais_id caller, const char *name)
{
    return caller;
}
WEAK struct outside *outside_open(int pid)
{
    static char c;
    return (void *)&c;
}
WEAK void outside_close(struct outside *outside)
{
}
WEAK void outside_poll(struct outside *outside)
{
}
WEAK void outside_describe(struct outside *outside, struct ais_profile *profile, ais_id process,
                           struct symbolizer *symbolizer)
{
}
