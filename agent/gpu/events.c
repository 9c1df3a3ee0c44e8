/* The GPU part's place in the agent. It does nothing until a program turns to a GPU. */
#include "gpu/events.h"
#include "gpu/lock.h"
#include "gpu/records.h"
#include "gpu/storage/request.h"

void gpu_process_starts(bool forked)
{
    if (!forked || !gpu_lock_forget())
        return;
    gpu_records_forget();
    tool_forget();
    handles_forget();
    requests_forget();
    batches_forget();
    streams_forget();
    cuda_forget();
}

void gpu_image_ends(void)
{
    tool_image_ends();
}
