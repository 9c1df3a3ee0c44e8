/* Weak stand-ins that keep the command linking until the sampling service is written. */
#include <ais-stats/sampling.h>

#include "profile/failure.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK enum ais_status ais_sampling_open(int pid, struct ais_sampling **c)
{
    return fail(AIS_UNSUPPORTED, "no sampling service");
}
WEAK void ais_sampling_close(struct ais_sampling *c)
{
}
WEAK enum ais_status ais_sampling_devices(struct ais_sampling *c, struct ais_device *d, size_t n,
                                          size_t *count)
{
    return AIS_UNSUPPORTED;
}
WEAK enum ais_status ais_sampling_configure(struct ais_sampling *c, uint32_t d,
                                            const struct ais_configuration *w, struct ais_buffer *b)
{
    return AIS_UNSUPPORTED;
}
WEAK enum ais_status ais_sampling_start(struct ais_sampling *c)
{
    return AIS_UNSUPPORTED;
}
WEAK enum ais_status ais_configuration_parse(const char *m, const char *i,
                                             struct ais_configuration *c)
{
    return AIS_OK;
}
