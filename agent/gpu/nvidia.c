#include "gpu/nvidia.h"

#include "publish/gaps.h"
#include "thread/thread.h"

static struct gap untimed = {
    "gpu-nvidia",
    "The program started CUDA. Any kernels, copies and memory on an NVIDIA GPU are not timed or "
    "counted, and waiting for them may show as CPU time. Use Nsight Systems for those.",
};

void nvidia_note_use(void)
{
    if (agent_active())
        gap_note(&untimed);
}
