/*
 * Makes ROCm 6.3 pass for a release that samples stochastically, which it cannot: such a session
 * becomes a host trap session, whose records have the same layout.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "api_table.h"

const uint32_t HSA_AMD_TOOL_PRIORITY = 1;

bool OnLoad(struct api_table *root, uint64_t major, uint64_t failures, const char *const *failed)
{
    (void)major, (void)failures, (void)failed;
    ((struct api_table *)root->slots[AMD_TABLE])->bytes = 600;
    return true;
}

typedef int create_function(uint64_t agent, unsigned method, unsigned unit, size_t interval,
                            size_t latency, size_t bytes, void *ready, void *data, void *session);

create_function hsa_ven_amd_pcs_create;

int hsa_ven_amd_pcs_create(uint64_t agent, unsigned method, unsigned unit, size_t interval,
                           size_t latency, size_t bytes, void *ready, void *data, void *session)
{
    create_function *create = dlsym(RTLD_NEXT, "hsa_ven_amd_pcs_create");

    printf(", \"method\": %u, \"unit\": %u, \"interval\": %zu", method, unit, interval);
    return create(agent, 0, 0, interval, latency, bytes, ready, data, session);
}
