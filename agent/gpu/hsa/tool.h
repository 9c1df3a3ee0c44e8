/* What the rest of the agent asks of the HSA tool. A build without HSA has absent.c instead. */
#pragma once

#include "rprof/gpu.h"

#include <stdbool.h>

/* Where a buffer lies. With neither, that is not known. */
struct placement {
    struct rprof_gpu *gpu;
    bool on_host;
};

/* Needs the GPU lock. */
struct placement tool_place(const void *buffer);

/* May run in a signal handler. */
void tool_image_ends(void);

/* In a forked child. */
void tool_forget(void);

/* Naming the agent in HSA_TOOLS_LIB for as long as the runtime takes to read it. */

/* Both need the GPU lock, and do nothing the second time. */
void environment_lend(void);
void environment_restore(void);
