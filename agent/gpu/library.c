#include "gpu/library.h"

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
