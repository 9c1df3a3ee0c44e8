#include "intercept/weak_references.h"

#include <dlfcn.h>
#include <errno.h>

#include "intercept/binding.h"
#include "intercept/rebind.h"
#include "platform/loaded.h"
#include "platform/next.h"

void __gmon_start__(void);

/* A program that is built with -pg has a hook of its own. */
static bool hook_works;

static bool came_with_program(const char *name)
{
    const struct link_map *object = loaded_agent(), *last = binding_last_at_start();

    while (object != last && (object = object->l_next)) {
        if (loaded_symbol(object, name))
            return true;
    }
    return false;
}

/* Only the loader knows what was opened with RTLD_GLOBAL. It is asked last: a failure allocates. */
static bool is_in_reach(const char *name, const void *reference)
{
    if (binding_is_own_interface(name) || came_with_program(name) ||
        binding_is_private(name, reference))
        return true;
    if (!binding_last_at_start()->l_next || !binding_resolve(name, reference))
        return false;
    if (NEXT(dlsym)(RTLD_NEXT, name))
        return true;
    NEXT(dlerror)();
    return false;
}

static bool is_weak_import(const Elf64_Sym *symbol)
{
    return ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF;
}

static bool may_be_pointer_variable(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT &&
           (symbol->st_size == sizeof(void *) || symbol->st_shndx == SHN_UNDEF);
}

static void settle(const struct link_map *object)
{
    const Elf64_Rela *relocations = loaded_table(object, DT_RELA);
    const Elf64_Sym *symbols = loaded_table(object, DT_SYMTAB);
    size_t count = loaded_value(object, DT_RELASZ) / sizeof(*relocations);

    /* The relative ones come first, and name no symbol. */
    for (size_t i = loaded_value(object, DT_RELACOUNT); i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uintptr_t *reference = (uintptr_t *)(object->l_addr + relocations[i].r_offset);

        if (likely(!is_weak_import(symbol) && !may_be_pointer_variable(symbol)) ||
            !loaded_is_in_agent(*reference) || *reference == (uintptr_t)__gmon_start__)
            continue;

        const char *name = (const char *)loaded_table(object, DT_STRTAB) + symbol->st_name;
        int error = errno;

        if (is_weak_import(symbol) && !is_in_reach(name, reference))
            rebind_word(reference, 0);
        else if (may_be_pointer_variable(symbol) &&
                 *reference == (uintptr_t)loaded_symbol(loaded_agent(), name))
            rebind_word(reference, (uintptr_t)binding_resolve(name, reference) ?: *reference);
        errno = error;
    }
}

/* All of these are relocated before any is initialized. */
__attribute__((constructor)) static void settle_program(void)
{
    static bool settled;

    if (__atomic_exchange_n(&settled, true, __ATOMIC_RELAXED))
        return;

    const struct link_map *object = binding_last_at_start();

    for (; object; object = object->l_prev)
        settle(object);
}

/* The profilers' hook: the C start files call it in each object, ahead of its constructors. */
EXPORT void __gmon_start__(void)
{
    __atomic_store_n(&hook_works, true, __ATOMIC_RELAXED);
    settle_program();

    const struct link_map *object =
        binding_last_at_start()->l_next ? binding_object_at(__builtin_return_address(0)) : NULL;

    if (object)
        settle(object);
}

void weak_references_settle_late(const struct link_map *object)
{
    if (!hook_works || !loaded_value(object, DT_INIT))
        settle(object);
}
