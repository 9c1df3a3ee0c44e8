#include "gpu/foreign.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "platform/kernel.h"
#include "platform/loaded.h"
#include "platform/next.h"

static int try_object(struct dl_phdr_info *object, size_t size, void *result)
{
    struct library *library = result;

    (void)size;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + header->p_vaddr;

        if (header->p_type != PT_LOAD || library->start - start >= header->p_memsz)
            continue;
        *library = (struct library){loaded_first(), start, start + header->p_memsz};
        while (library->object && library->object->l_addr != object->dlpi_addr)
            library->object = library->object->l_next;
        return 1;
    }
    return 0;
}

struct library library_around(const void *address)
{
    struct library library = {.start = (uintptr_t)address};

    return NEXT(dl_iterate_phdr)(try_object, &library) ? library : (struct library){0};
}

bool foreign_read(void *to, const void *from, size_t bytes)
{
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    long copied = kernel(SYS_process_vm_readv, kernel(SYS_getpid), &local, 1, &remote, 1);

    if (copied != -EPERM && copied != -ENOSYS)
        return copied == (long)bytes;

    /* Some containers refuse that call. msync() at least tells whether the pages are mapped. */
    uintptr_t page = (uintptr_t)from & -(uintptr_t)NEXT(getpagesize)();

    if (kernel(SYS_msync, page, (uintptr_t)from - page + bytes, MS_ASYNC))
        return false;
    memcpy(to, from, bytes);
    return true;
}
