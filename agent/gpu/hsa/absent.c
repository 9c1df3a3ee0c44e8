/* In place of the HSA tool, when the option `hsa` is off. */
#include "gpu/hsa/tool.h"

#include "gpu/lock.h"
#include "intercept/binding.h"
#include "publish/gaps.h"

enum {
    HSA_STATUS_ERROR_OUT_OF_RESOURCES = 0x1008,
};

static struct gap not_built = {
    "gpu-not-built",
    "The program asked for an AMD GPU, but this ais-stats was built without HSA, so no kernel or "
    "copy is measured. Build it with -Dhsa=enabled.",
};

int hsa_init(void);

EXPORT int hsa_init(void)
{
    __typeof__(hsa_init) *init = BOUND(hsa_init);

    if (!init)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    if (gpu_enter()) {
        gap_note(&not_built);
        gpu_leave();
    }
    return init();
}

struct placement tool_place(const void *buffer)
{
    (void)buffer;
    return (struct placement){0};
}

void tool_image_ends(void)
{
}

void tool_forget(void)
{
}
