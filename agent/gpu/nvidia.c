#include "gpu/nvidia.h"

#include "intercept/binding.h"
#include "publish/gaps.h"
#include "thread/thread.h"

enum {
    CUDA_ERROR_NO_DEVICE = 100,
};

static struct gap untimed = {
    "gpu-nvidia",
    "The program uses an NVIDIA GPU through CUDA, whose kernels, copies and memory are not timed "
    "or counted; waiting for them may show as CPU time. Use Nsight Systems for those.",
};

void nvidia_note_use(void)
{
    if (agent_active())
        gap_note(&untimed);
}

int cuInit(unsigned flags);

EXPORT int cuInit(unsigned flags)
{
    __typeof__(cuInit) *init = BOUND(cuInit);
    int error = init ? init(flags) : CUDA_ERROR_NO_DEVICE;

    if (!error)
        nvidia_note_use();
    return error;
}
