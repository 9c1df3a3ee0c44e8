#include "gpu/library.h"

#include "platform/loaded.h"
#include "platform/next.h"

static int try_object(struct dl_phdr_info *object, size_t size, void *result)
{
    struct library *library = result;
    const Elf64_Phdr *part = loaded_part(object, PT_LOAD, library->start);

    (void)size;
    if (!part)
        return 0;

    uintptr_t start = object->dlpi_addr + part->p_vaddr;

    *library = (struct library){loaded_first(), start, start + part->p_memsz};
    while (library->object && library->object->l_addr != object->dlpi_addr)
        library->object = library->object->l_next;
    return 1;
}

struct library library_around(const void *address)
{
    struct library library = {.start = (uintptr_t)address};

    return NEXT(dl_iterate_phdr)(try_object, &library) ? library : (struct library){0};
}
