/* The device nodes, the topology and libdrm. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <amdgpu.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#include "driver.h"

static const char topology[] = "/sys/devices/virtual/kfd/kfd/topology";
static const char render_node[] = "/dev/dri/renderD";

/* Every node of the driver is really this device, which nothing else in a test opens. */
static const char stand_in[] = "/dev/full";

bool is_driver(int fd)
{
    struct stat status;

    return fd >= 0 && REAL(fstat)(fd, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == makedev(1, 7);
}

const char *topology_folder(void)
{
    const char *folder = getenv("PRETEND_TOPOLOGY");

    return folder ? folder : topology;
}

static const char *redirect(const char *path, char buffer[PATH_MAX])
{
    if (strcmp(path, "/dev/kfd") == 0 || strncmp(path, render_node, strlen(render_node)) == 0)
        return stand_in;
    if (strncmp(path, topology, strlen(topology)) != 0)
        return path;
    snprintf(buffer, PATH_MAX, "%s%s", topology_folder(), path + strlen(topology));
    return buffer;
}

int open(const char *path, int flags, ...)
{
    char buffer[PATH_MAX];
    va_list rest;

    va_start(rest, flags);

    int fd = REAL(open)(redirect(path, buffer), flags, va_arg(rest, int));

    va_end(rest);
    return fd;
}

FILE *fopen(const char *path, const char *mode)
{
    char buffer[PATH_MAX];

    return REAL(fopen)(redirect(path, buffer), mode);
}

DIR *opendir(const char *path)
{
    char buffer[PATH_MAX];

    return REAL(opendir)(redirect(path, buffer));
}

/* Device memory, doorbells and event pages are all ordinary memory. */
void *mmap(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    if (!is_driver(fd))
        return REAL(mmap)(address, bytes, protection, flags, fd, offset);
    return REAL(mmap)(address, bytes, PROT_READ | PROT_WRITE,
                      (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* The runtime binds memory to the topology's nodes, which a container may not allow. */
long mbind(void);
long mbind(void)
{
    return 0;
}

int drmOpenRender(int minor)
{
    (void)minor;
    return REAL(open)(stand_in, O_RDWR | O_CLOEXEC);
}

/* A device's handle is its descriptor. */
int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, amdgpu_device_handle *device)
{
    *major = 3;
    *minor = 54;
    *device = (amdgpu_device_handle)(intptr_t)fd;
    return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle device)
{
    (void)device;
    return 0;
}

int amdgpu_device_get_fd(amdgpu_device_handle device)
{
    return dup((int)(intptr_t)device);
}

const char *amdgpu_get_marketing_name(amdgpu_device_handle device)
{
    (void)device;
    return "Pretend GPU";
}

int amdgpu_query_gpu_info(amdgpu_device_handle device, struct amdgpu_gpu_info *info)
{
    (void)device;
    *info = (struct amdgpu_gpu_info){.gpu_counter_freq = 1000000 / NS_PER_GPU_TICK}; /* kHz */
    return 0;
}
