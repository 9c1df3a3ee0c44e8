/* hipFile as it is built for NVIDIA: each call is cuFile's. */
#include "direct_storage.h"

status hipFileHandleRegister(void **handle, description *file)
{
    return cuFileHandleRegister(handle, file);
}

ssize_t hipFileRead(void *handle, void *base, size_t bytes, off_t file_offset, off_t buffer_offset)
{
    return cuFileRead(handle, base, bytes, file_offset, buffer_offset);
}

status hipFileBatchIOSetUp(void **batch, unsigned most)
{
    return cuFileBatchIOSetUp(batch, most);
}

status hipFileBatchIOSubmit(void *batch, unsigned count, parameters *requests, unsigned flags)
{
    return cuFileBatchIOSubmit(batch, count, requests, flags);
}

status hipFileBatchIOGetStatus(void *batch, unsigned least, unsigned *count, event *events,
                               struct timespec *timeout)
{
    return cuFileBatchIOGetStatus(batch, least, count, events, timeout);
}
