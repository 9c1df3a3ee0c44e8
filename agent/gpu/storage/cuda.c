/* Which NVIDIA GPU holds a buffer, from the CUDA driver that cuFile has loaded. */
#include <errno.h>
#include <string.h>

#include "gpu/lock.h"
#include "gpu/records.h"
#include "gpu/storage/request.h"
#include "intercept/binding.h"

enum {
    POINTER_MEMORY_TYPE = 2,
    POINTER_DEVICE_ORDINAL = 9,
    MEMORY_TYPE_HOST = 1,
    DEVICE_PCI_BUS = 33,
    DEVICE_PCI_DEVICE = 34,
    DEVICE_PCI_DOMAIN = 50,
    MAX_ORDINALS = 64,
};

typedef int pointer_attribute_call(void *value, int attribute, const void *pointer);
typedef int device_get_call(int *device, int ordinal);
typedef int device_attribute_call(int *value, int attribute, int device);
typedef int device_name_call(char *name, int capacity, int device);

static struct rprof_gpu *by_ordinal[MAX_ORDINALS];

static struct rprof_gpu *describe(int ordinal, const void *library_code)
{
    device_get_call *get = binding_target("cuDeviceGet", library_code);
    device_attribute_call *attribute = binding_target("cuDeviceGetAttribute", library_code);
    device_name_call *get_name = binding_target("cuDeviceGetName", library_code);
    int device, domain, bus, slot;
    char name[96] = "";

    if (!get || !attribute || !get_name || get(&device, ordinal) ||
        attribute(&domain, DEVICE_PCI_DOMAIN, device) || attribute(&bus, DEVICE_PCI_BUS, device) ||
        attribute(&slot, DEVICE_PCI_DEVICE, device) || get_name(name, sizeof(name) - 1, device) ||
        !gpu_enter())
        return NULL;

    struct rprof_gpu *record = gpu_record(domain, bus << 8 | slot << 3, name, "", 0);

    rprof_release(&by_ordinal[ordinal], record);
    gpu_leave();
    return record;
}

static struct placement place(const void *buffer, const void *library_code)
{
    pointer_attribute_call *attribute = binding_target("cuPointerGetAttribute", library_code);
    unsigned type = 0, ordinal = 0;

    if (!attribute || attribute(&type, POINTER_MEMORY_TYPE, buffer))
        return (struct placement){0};
    if (type == MEMORY_TYPE_HOST)
        return (struct placement){.on_host = true};
    if (attribute(&ordinal, POINTER_DEVICE_ORDINAL, buffer) || ordinal >= MAX_ORDINALS)
        return (struct placement){0};

    struct rprof_gpu *known = rprof_acquire(&by_ordinal[ordinal]);

    return (struct placement){known ? known : describe(ordinal, library_code)};
}

/* The GPU lock is not held meanwhile: the driver may wait for a host function that needs it. */
struct placement cuda_place(const void *buffer, const void *library_code)
{
    int saved_errno = errno;
    struct placement placement = place(buffer, library_code);

    errno = saved_errno;
    return placement;
}

void cuda_forget(void)
{
    memset(by_ordinal, 0, sizeof(by_ordinal));
}
