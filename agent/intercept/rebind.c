#include "intercept/rebind.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "intercept/patch.h"
#include "platform/kernel.h"
#include "platform/loaded.h"
#include "platform/next.h"

enum outcome {
    ELSEWHERE,
    STORED,
    REFUSED,
};

struct store {
    uintptr_t *word;
    uintptr_t value;
};

static int protection_of(const struct dl_phdr_info *object, const Elf64_Phdr *part,
                         uintptr_t address, uintptr_t page_end)
{
    const Elf64_Phdr *relro = loaded_part(object, PT_GNU_RELRO, address);

    /* The loader protects whole pages only. */
    if (relro && page_end <= object->dlpi_addr + relro->p_vaddr + relro->p_memsz)
        return PROT_READ;
    return PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) |
           (part->p_flags & PF_X ? PROT_EXEC : 0);
}

/* Under the loader's lock, so that no two threads change a page's protection at once. */
static int store_if_held(struct dl_phdr_info *object, size_t size, void *context)
{
    const struct store *store = context;
    uintptr_t address = (uintptr_t)store->word;
    const Elf64_Phdr *part = loaded_part(object, PT_LOAD, address);

    (void)size;
    if (!part)
        return ELSEWHERE;

    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = address & -page_bytes;
    int protection = protection_of(object, part, address, page + page_bytes);
    bool protected = !(protection & PROT_WRITE);

    if ((protection & PROT_EXEC && !patch_is_unfiltered()) ||
        (protected && kernel(SYS_mprotect, page, page_bytes, protection | PROT_WRITE)))
        return REFUSED;
    __atomic_store_n(store->word, store->value, __ATOMIC_RELEASE);
    if (protected)
        kernel(SYS_mprotect, page, page_bytes, protection);
    return STORED;
}

bool rebind_word(uintptr_t *word, uintptr_t value)
{
    return NEXT(dl_iterate_phdr)(store_if_held, &(struct store){word, value}) == STORED;
}

bool rebind_symbol(const struct link_map *library, const char *name, void *wrapper)
{
    uintptr_t *words = (uintptr_t *)loaded_symbol_entry(library, name), first;
    Elf64_Sym plain;

    /* Or the wrapper would be called as the function that chooses the function. */
    memcpy(&plain, words, sizeof(plain));
    plain.st_info = ELF64_ST_INFO(ELF64_ST_BIND(plain.st_info), STT_FUNC);
    memcpy(&first, &plain, sizeof(first));
    return rebind_word(&words[offsetof(Elf64_Sym, st_value) / sizeof(*words)],
                       (uintptr_t)wrapper - library->l_addr) &&
           (first == words[0] || rebind_word(words, first));
}

static bool rebind_table(const struct link_map *object, const struct link_map *library,
                         Elf64_Sxword table_tag, Elf64_Sxword size_tag, size_t first)
{
    const Elf64_Rela *relocations = loaded_table(object, table_tag);
    const Elf64_Sym *symbols = loaded_table(object, DT_SYMTAB);
    const char *names = loaded_table(object, DT_STRTAB);
    size_t count = loaded_value(object, size_tag) / sizeof(*relocations);
    bool whole = true;

    for (size_t i = first; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uintptr_t *reference = (uintptr_t *)(object->l_addr + relocations[i].r_offset);

        if (symbol == symbols || !loaded_is_in_code(library, *reference))
            continue;

        uintptr_t wrapper = (uintptr_t)loaded_symbol(library, names + symbol->st_name);

        if (loaded_is_in_agent(wrapper))
            whole &= rebind_word(reference, wrapper);
    }
    return whole;
}

bool rebind_references(const struct link_map *library)
{
    bool whole = true;

    /* The relative relocations come first, and name no symbol. */
    for (const struct link_map *object = loaded_first(); object; object = object->l_next) {
        whole &=
            rebind_table(object, library, DT_RELA, DT_RELASZ, loaded_value(object, DT_RELACOUNT));
        whole &= rebind_table(object, library, DT_JMPREL, DT_PLTRELSZ, 0);
    }
    return whole;
}
