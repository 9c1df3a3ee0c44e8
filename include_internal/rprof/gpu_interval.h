/* The value of AIS_STATS_GPU_SAMPLING. It calls nothing, so that the agent can use it. */
#pragma once

#include "rprof/interval.h"

enum {
    RPROF_GPU_DEFAULT_INTERVAL_NS = 1000000,
    RPROF_GPU_DEFAULT_INTERVAL_COUNT = 1 << 20,
};

struct rprof_gpu_setting {
    struct rprof_configuration configuration; /* no method if it is off */
    bool joins; /* nothing in particular was asked for, so another process's choice will do */
};

/* Reads "on", "off", METHOD, INTERVAL or METHOD:INTERVAL. False if it is none of these. */
static inline bool rprof_parse_gpu_setting(const char *text, struct rprof_gpu_setting *setting)
{
    static const struct rprof_spelling switches[] = {
        {"1", true}, {"on", true}, {"yes", true}, {"true", true}, {""},
        {"0"},       {"off"},      {"no"},        {"false"},      {NULL},
    };
    const struct rprof_spelling *on = rprof_spelled(switches, text);
    struct rprof_configuration *configuration = &setting->configuration;
    char method[16] = "";

    *setting = (struct rprof_gpu_setting){.joins = on && on->value};
    if (on && !on->value)
        return true;
    if (!on && *text > '9') {
        for (size_t length = 0; *text && *text != ':' && length + 1 < sizeof(method);)
            method[length++] = *text++;
        text += *text == ':';
    }
    if (!rprof_parse_method(method, configuration))
        return false;
    configuration->interval = configuration->unit == RPROF_NANOSECONDS
                                  ? RPROF_GPU_DEFAULT_INTERVAL_NS
                                  : RPROF_GPU_DEFAULT_INTERVAL_COUNT;
    return on || rprof_parse_interval(text, configuration);
}
