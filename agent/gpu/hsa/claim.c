#include "gpu/hsa/refusals.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "platform/kernel.h"

enum {
    /* Out of the way of programs that count on getting low numbers. */
    LOWEST_FD = 512,
    ATTEMPTS = 3,
};

static struct {
    long fd;
    dev_t device;
    ino_t inode;
} directory;

/* The program may have closed the descriptor, and reused its number. */
static bool still_open(void)
{
    struct stat status = {0};

    return directory.inode && !kernel(SYS_fstat, directory.fd, &status) &&
           status.st_dev == directory.device && status.st_ino == directory.inode;
}

static bool open_directory(void)
{
    struct stat status = {0};
    long fd = kernel(SYS_openat, AT_FDCWD, RPROF_CLAIM_PATH, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    long high = kernel(SYS_fcntl, fd, F_DUPFD_CLOEXEC, LOWEST_FD);

    if (high >= 0)
        kernel(SYS_close, fd);
    directory.fd = high >= 0 ? high : fd;
    kernel(SYS_fstat, directory.fd, &status);
    directory.device = status.st_dev;
    directory.inode = status.st_ino;
    return true;
}

static void set_lock(short type, uint64_t start, uint64_t length)
{
    struct flock lock = {.l_type = type, .l_start = start, .l_len = length};

    kernel(SYS_fcntl, directory.fd, F_SETLK, &lock);
}

static bool find_lock(uint64_t start, uint64_t end, struct holder *holder)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = end - start};

    if (start == end || kernel(SYS_fcntl, directory.fd, F_GETLK, &lock) || lock.l_type == F_UNLCK)
        return false;
    *holder = (struct holder){lock.l_pid > 0 ? lock.l_pid : 0, rprof_claimed(lock.l_start)};
    return true;
}

static bool find_rival(uint64_t range, uint64_t byte, struct holder *rival)
{
    return find_lock(range, byte, rival) || find_lock(byte + 1, range + RPROF_CLAIM_BYTES, rival);
}

bool claim_take(const struct rprof_gpu *gpu, struct rprof_configuration configuration,
                struct holder *rival)
{
    uint64_t range = rprof_claim_range(gpu->pci_domain, gpu->pci_location);
    uint64_t byte = range + rprof_claim_byte(configuration);

    /* Without the directory there is no agreeing, and the driver has the last word. */
    if (!still_open() && !open_directory())
        return true;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (find_rival(range, byte, rival))
            return false;
        set_lock(F_RDLCK, byte, 1);
        if (!find_rival(range, byte, rival))
            return true;
        set_lock(F_UNLCK, byte, 1);

        /* Two came at once, and both may have stepped back. They return at different times. */
        struct timespec pause = {.tv_nsec = (long)(cpu_cycles() % 1000) * 1000};

        kernel(SYS_nanosleep, &pause, NULL);
    }
    return false;
}

void claim_release(const struct rprof_gpu *gpu)
{
    if (still_open())
        set_lock(F_UNLCK, rprof_claim_range(gpu->pci_domain, gpu->pci_location), RPROF_CLAIM_BYTES);
}
