/*
 * An HSA runtime with no agents, whose tables have the versions and size that ODD_RUNTIME gives as
 * "ROOT PARTS BYTES". Without that variable it loads no tool. Where there is a
 * rocprofiler-sdk, only that gets the tables.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "api_table.h"

enum {
    BATCH_COPY = 78,
};

int hsa_init(void);
int hsa_shut_down(void);
int changed_slots(void);
int batch_copy(unsigned count);

static struct api_table root, core, amd;

static int succeed(void)
{
    return 0;
}

int hsa_init(void)
{
    const char *shape = getenv("ODD_RUNTIME");
    __typeof__(OnLoad) *load = dlsym(RTLD_DEFAULT, "OnLoad");
    int (*offer)(const char *, void *, uint32_t, void **, uint64_t, void *) =
        dlsym(RTLD_DEFAULT, "rocprofiler_register_library_api_table");

    for (unsigned i = 0; i < 128; i++)
        core.slots[i] = amd.slots[i] = succeed;
    if (!shape || sscanf(shape, "%u %u %u", &root.major, &amd.major, &amd.bytes) != 3)
        return 0;
    root = (struct api_table){root.major, 64, .slots = {&core, &amd}};
    core.major = amd.major;
    core.bytes = 1016;
    if (offer)
        offer("hsa", succeed, 0, (void *[]){&root}, 1, NULL);
    else
        load(&root, root.major, 0, NULL);
    return 0;
}

int hsa_shut_down(void)
{
    return 0;
}

int changed_slots(void)
{
    int changed = 0;

    for (unsigned i = 0; i < 128; i++)
        changed += (core.slots[i] != succeed) + (amd.slots[i] != succeed);
    return changed;
}

int batch_copy(unsigned count)
{
    int (*copy)(const void *, unsigned, unsigned, const void *) = amd.slots[BATCH_COPY];

    return copy(NULL, count, 0, NULL);
}
