#include "base/sized.h"

#include <string.h>

#include "base/failure.h"

enum {
    LARGEST_SIZE = 4096, /* a larger one was left uninitialised */
};

enum ais_status sized_check(size_t size, const char *name)
{
    if (size < sizeof(size_t) || size > LARGEST_SIZE)
        return fail(AIS_INVALID_ARGUMENT, "set the size to sizeof(struct %s), not %zu", name, size);
    return AIS_OK;
}

void sized_copy(void *to, size_t to_size, const void *from, size_t from_size)
{
    size_t shared = to_size < from_size ? to_size : from_size;

    memcpy(to, from, shared);
    memset((char *)to + shared, 0, to_size - shared);
}

enum ais_status sized_take_options(void *ours, size_t our_size, const void *theirs,
                                   const char *name)
{
    static const size_t defaults = sizeof(defaults);
    const size_t *size = theirs ? theirs : &defaults;
    enum ais_status status = sized_check(*size, name);

    if (status != AIS_OK)
        return status;
    for (size_t i = our_size; i < *size; i++)
        if (((const char *)size)[i])
            return fail(AIS_UNSUPPORTED, "an option in struct %s needs a newer libais-stats", name);
    sized_copy(ours, our_size, size, *size);
    *(size_t *)ours = our_size;
    return AIS_OK;
}
