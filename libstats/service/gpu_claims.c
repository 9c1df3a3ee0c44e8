#include "service/locks.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>

#include "rprof/gpu_claim.h"

/* Never closed: in a target that reads itself, that would drop the locks of its agent. */
static int directory;

static void open_directory(void)
{
    directory = open(RPROF_CLAIM_PATH, O_RDONLY | O_CLOEXEC);
}

bool gpu_is_held(const char *device_name, int target, struct gpu_holder *holder)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    unsigned domain, bus, slot, function;

    if (sscanf(device_name, "%8x:%2x:%2x.%1x", &domain, &bus, &slot, &function) != 4)
        return false;
    pthread_once(&once, open_directory);

    struct flock lock = {
        .l_type = F_WRLCK,
        .l_start = rprof_claim_range(domain, bus << 8 | slot << 3 | function),
        .l_len = RPROF_CLAIM_BYTES,
    };

    /* The kernel names one holder. If that is the target, its agent will find any other. */
    if (fcntl(directory, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || lock.l_pid == target)
        return false;
    *holder = (struct gpu_holder){lock.l_pid > 0 ? lock.l_pid : 0, rprof_claimed(lock.l_start)};
    return true;
}
