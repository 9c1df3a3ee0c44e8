/* The calls of CUDA's driver that say where a buffer is. Every buffer is on the second GPU. */
#include <stdio.h>

enum {
    INVALID = 1,
};

int cuPointerGetAttribute(unsigned *value, int attribute, const void *pointer);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDeviceGetName(char *name, int capacity, int device);

int cuPointerGetAttribute(unsigned *value, int attribute, const void *pointer)
{
    enum {
        MEMORY_TYPE = 2,
        DEVICE_ORDINAL = 9,
        DEVICE_MEMORY = 2
    };

    *value = attribute == MEMORY_TYPE ? DEVICE_MEMORY : 1;
    return pointer && (attribute == MEMORY_TYPE || attribute == DEVICE_ORDINAL) ? 0 : INVALID;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    enum {
        PCI_BUS = 33,
        PCI_DEVICE = 34,
        PCI_DOMAIN = 50
    };

    *value = attribute == PCI_BUS ? 0x40 + device : 0;
    return attribute == PCI_BUS || attribute == PCI_DEVICE || attribute == PCI_DOMAIN ? 0 : INVALID;
}

int cuDeviceGetName(char *name, int capacity, int device)
{
    snprintf(name, capacity, "Stand-in %d", device);
    return 0;
}
