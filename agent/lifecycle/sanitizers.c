/*
 * AddressSanitizer's shared runtime ends the program unless it is the first library in the list, so
 * the agent stays out of the list while that runtime starts. An option would turn the check off,
 * but a program's own __asan_default_options would take its place.
 */
#include <link.h>

#include "lifecycle/attach.h"
#include "platform/loaded.h"
#include "platform/next.h"

typedef int object_visitor(struct dl_phdr_info *object, size_t size, void *context);

struct visit {
    object_visitor *visitor;
    void *context;
};

static int visit_unless_agent(struct dl_phdr_info *object, size_t size, void *context)
{
    const struct visit *visit = context;

    if (object->dlpi_addr == loaded_agent()->l_addr)
        return 0;
    return visit->visitor(object, size, visit->context);
}

EXPORT int dl_iterate_phdr(object_visitor *visitor, void *context)
{
    if (likely(attach_has_begun()) || !next_lookup("__asan_init"))
        return NEXT(dl_iterate_phdr)(visitor, context);
    return NEXT(dl_iterate_phdr)(visit_unless_agent, &(struct visit){visitor, context});
}
