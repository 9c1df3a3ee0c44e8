/* In place of the HSA tool, when the option `hsa` is off. */
#include "gpu/hsa/tool.h"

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
