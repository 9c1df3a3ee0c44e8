/* Submits one request to an io_uring, and computes for long enough to be sampled. */
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
    char *queue = mmap(NULL, layout.sq_off.array + sizeof(unsigned), PROT_READ | PROT_WRITE,
                       MAP_SHARED, ring, IORING_OFF_SQ_RING);

    if (queue == MAP_FAILED)
        return 1;
    /* The entry is still all zeros, which is a no-op. */
    *(unsigned *)(queue + layout.sq_off.tail) = 1;
    if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 1)
        return 1;
    while (clock() < CLOCKS_PER_SEC / 5)
        ;
    return 0;
}
