/* Configurations: which ones a device really has, and how they read in a message. */
#pragma once

#include <ais-stats/base.h>

#include "rprof/sampling.h"

struct description {
    char text[64];
};

/* As "host-trap every 500us". */
struct description describe_configuration(const struct rprof_configuration *configuration);

/* Fills `offers` with those of a device that can be had on this machine, and counts them. */
size_t usable_offers(const struct rprof_device *device, struct rprof_offer *offers);

/* AIS_UNSUPPORTED, and what there is instead, unless a usable offer covers the configuration. */
enum ais_status check_offered(const struct rprof_device *device,
                              const struct rprof_configuration *configuration);
