#include "lifecycle/readable.h"

#include <errno.h>
#include <stdint.h>

#include "platform/kernel.h"
#include "platform/memory.h"

static uintptr_t page_of(const void *address)
{
    return page_floor((uintptr_t)address);
}

/* Unlike page_is_readable(), it gives the benefit of the doubt where the probe is refused. */
bool is_readable(const void *address)
{
    return page_of(address) &&
           kernel(SYS_rt_sigprocmask, -1, page_of(address), NULL, sizeof(uint64_t)) != -EFAULT;
}

static bool is_readable_beside(const void *address, const void *known)
{
    return (known && page_of(address) == page_of(known)) || is_readable(address);
}

bool strings_are_readable(char *const strings[])
{
    for (size_t i = 0; strings; i++) {
        if (!is_readable_beside(&strings[i], i ? &strings[i - 1] : NULL))
            return false;
        if (!strings[i])
            break;
        if (!is_readable_beside(strings[i], i ? strings[i - 1] : NULL))
            return false;
    }
    return true;
}
