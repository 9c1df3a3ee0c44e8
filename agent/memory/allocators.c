#include "memory/allocators.h"

#include "intercept/binding.h"
#include "platform/loaded.h"
#include "rprof/seqlock.h"

struct allocators allocators;

/* Threads that do this at once all store the same. */
void allocators_survey(void)
{
    if (rprof_acquire(&allocators.surveyed))
        return;

    const struct link_map *program = loaded_first(), *agent = loaded_agent();
    unsigned count = 0;

    for (const struct link_map *object = program; object; object = object->l_next) {
        if (object == agent || !loaded_symbol(object, "malloc"))
            continue;
        if (loaded_symbol(object, "gnu_get_libc_version"))
            break;
        if (loaded_symbol(object, "__sanitizer_print_stack_trace"))
            rprof_store(&allocators.sanitized, true);
        if (object == program)
            rprof_store(&allocators.linked_in, true);
        else if (count < MOST_ALLOCATORS)
            rprof_store(&allocators.libraries[count++], object);
    }
    rprof_release(&allocators.surveyed, true);
}

bool allocators_hold(uintptr_t address)
{
    for (unsigned i = 0; i < MOST_ALLOCATORS && allocators.libraries[i]; i++) {
        if (loaded_is_in_code(allocators.libraries[i], address))
            return true;
    }
    return loaded_is_in_agent(address);
}

void allocators_find_back_ends(void)
{
    unsigned count = 0;

    for (unsigned i = 0; i < MOST_ALLOCATORS && allocators.libraries[i]; i++) {
        for (const struct link_map *object = loaded_first();
             count < MOST_BACK_ENDS && (object = object->l_next);) {
            if (object != allocators.libraries[i] && binding_needs(allocators.libraries[i], object))
                allocators.back_ends[count++] = object;
        }
    }
}

bool allocators_map_at(uintptr_t address)
{
    for (unsigned i = 0; i < MOST_BACK_ENDS && allocators.back_ends[i]; i++) {
        if (loaded_is_in_code(allocators.back_ends[i], address))
            return true;
    }
    return allocators_hold(address);
}
