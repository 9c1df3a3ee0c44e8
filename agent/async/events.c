/* What the life of the process means for its queues. */
#include "async/libaio.h"
#include "async/peek.h"
#include "async/posix_aio.h"
#include "async/redirect.h"
#include "async/shield.h"
#include "async/unseen.h"
#include "async/uring.h"
#include "async/watch.h"
#include "thread/thread.h"

bool rings_exist;

void async_process_starts(bool forked)
{
    if (!forked) {
        redirect_process_starts();
        return;
    }
    unseen_forked();
    if (rings_exist) {
        uring_forked();
        libaio_forked();
        posix_aio_forked();
    }
}

void async_forking(void)
{
    if (rprof_load(&rings_exist) && agent_active())
        uring_forking();
}

void async_tick(ucontext_t *context)
{
    unseen_tick();
    if (rprof_load(&rings_exist)) {
        uring_tick();
        libaio_tick();
    }
    shield_resume_wait(context);
}

void async_image_ends(void)
{
    unseen_image_ends();
    if (rprof_load(&rings_exist)) {
        uring_image_ends();
        libaio_image_ends();
    }
}

void rings_unmapping(void *address, size_t length)
{
    uring_unmapping(address, length);
    peek_forget(address, length);
}
