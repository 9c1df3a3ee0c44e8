/* The value of --gpu-sampling. What a GPU offers is known only once a program has opened it. */
#include <ais-stats/gpu.h>

#include "base/failure.h"
#include "rprof/gpu_interval.h"

enum ais_status ais_gpu_configuration_parse(const char *text,
                                            struct ais_configuration *configuration)
{
    struct rprof_gpu_setting setting;

    if (!text || !configuration)
        return fail(AIS_INVALID_ARGUMENT,
                    "ais_gpu_configuration_parse needs a text and a place for its result");
    if (!rprof_parse_gpu_setting(text, &setting))
        return fail(AIS_INVALID_ARGUMENT,
                    "'%s' is no way to sample a GPU: give an interval such as 500us, or a method "
                    "with one, such as stochastic:1048576",
                    text);
    *configuration = (struct ais_configuration){
        setting.configuration.method, setting.configuration.unit, setting.configuration.interval};
    return AIS_OK;
}
