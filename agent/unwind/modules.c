#include "unwind/modules.h"

#include <string.h>

#include "platform/clock.h"
#include "platform/memory.h"
#include "platform/nanoseconds.h"
#include "publish/gaps.h"
#include "publish/scratch.h"

#pragma weak _r_debug

enum {
    FIRST_FULL_SCAN_INTERVAL_NS = 1000 * 1000,
    LAST_FULL_SCAN_INTERVAL_NS = SECOND_NS,
    LOADER_NAMESPACES = 16,
};

/* From glibc 2.35, which says so with version 2, each namespace of dlmopen leads to the next. */
struct namespace_list {
    struct r_debug debug;
    uintptr_t next;
};

static struct gap too_many = {
    "too-many-modules",
    "the program loaded more than 4096 libraries in its life; code in the later ones has no names",
};

static unsigned module_count(const struct modules *modules)
{
    unsigned count = rprof_load(&modules->count);

    return count < MODULE_LIMIT ? count : MODULE_LIMIT;
}

static bool contains(const struct module *module, uintptr_t pc)
{
    return module && pc >= module->start && pc < module->end;
}

bool modules_confirm(struct module_search *search, struct module *module)
{
    if (module->permanent)
        return true;
    for (unsigned i = 0; i < search->confirmed_count && i < countof(search->confirmed); i++) {
        if (search->confirmed[i] == module)
            return true;
    }

    bool loaded = module_is_loaded(module, search->buffer);

    if (rprof_load(&module->unloaded) == loaded)
        rprof_store(&module->unloaded, !loaded);
    if (loaded)
        search->confirmed[search->confirmed_count++ % countof(search->confirmed)] = module;
    return loaded;
}

/* Two threads may add the same object, which does no harm. */
static struct module *add_module(struct module_search *search, const struct loader_entry *entry,
                                 bool permanent)
{
    struct modules *modules = search->modules;

    if (module_count(modules) == MODULE_LIMIT) {
        gap_note(&too_many);
        return NULL;
    }

    struct module *module = search->spare ? search->spare : scratch_take(sizeof(*module));

    search->spare = module;
    if (!module || !module_describe(module, entry, search->buffer))
        return NULL;
    search->spare = NULL;

    unsigned number = __atomic_fetch_add(&modules->count, 1, __ATOMIC_RELAXED);

    if (number >= MODULE_LIMIT)
        return NULL;
    module->number = number;
    module->permanent = permanent;
    rprof_release(&modules->numbered[number], module);
    return module;
}

static struct module *module_of_entry(struct module_search *search,
                                      const struct loader_entry *entry, bool permanent)
{
    const struct link_map *link = &entry->link;

    for (unsigned i = module_count(search->modules); i-- > 0;) {
        struct module *module = rprof_acquire(&search->modules->numbered[i]);

        if (module && module->dynamic == (uintptr_t)link->l_ld && module->bias == link->l_addr &&
            modules_confirm(search, module))
            return module;
    }
    return add_module(search, entry, permanent);
}

/* The loader is in its own list before anything from dlopen is. */
static bool next_is_permanent(bool permanent, uintptr_t bias)
{
    return permanent && bias != _r_debug.r_ldbase;
}

/* Follows a list of the loader from the entry at `address`, until a module holds `pc`. */
static struct module *scan(struct module_search *search, uintptr_t address, bool permanent,
                           uintptr_t pc, struct module **last_scanned)
{
    struct loader_entry entry = {address};

    for (unsigned i = 0; entry.address && i < MODULE_LIMIT; i++) {
        if (!memory_read(&entry.link, entry.address, sizeof(entry.link)))
            break;

        struct module *module = module_of_entry(search, &entry, permanent);

        if (module) {
            rprof_store(&module->link, entry.address);
            rprof_release(last_scanned, module);
        }
        if (contains(module, pc))
            return module;
        permanent = next_is_permanent(permanent, entry.link.l_addr);
        entry.address = (uintptr_t)entry.link.l_next;
    }
    return NULL;
}

/* False if the module is no longer in the list. */
static bool find_successor(const struct module *module, uintptr_t *successor)
{
    uintptr_t address = rprof_load(&module->link), linked = address;
    struct link_map link;

    if (rprof_load(&module->unloaded) || !memory_read(&link, address, sizeof(link)) ||
        link.l_addr != module->bias || (uintptr_t)link.l_ld != module->dynamic)
        return false;
    *successor = (uintptr_t)link.l_next;
    return module->permanent ||
           (memory_read(&linked, (uintptr_t)link.l_prev + offsetof(struct link_map, l_next),
                        sizeof(linked)) &&
            linked == address);
}

static struct module *scan_everything(struct module_search *search, uintptr_t pc)
{
    struct module *found =
        scan(search, (uintptr_t)_r_debug.r_map, true, pc, &search->modules->last_scanned);
    struct namespace_list list = {.next = (uintptr_t)&_r_debug};
    struct module *unused;

    for (unsigned i = 0; !found && _r_debug.r_version >= 2 && i < LOADER_NAMESPACES; i++) {
        if (!list.next || !memory_read(&list, list.next, sizeof(list)))
            break;
        if (i > 0)
            found = scan(search, (uintptr_t)list.debug.r_map, false, pc, &unused);
    }
    return found;
}

/* Compiled code is in no module, so scans that find nothing must become rare. */
static bool full_scan_is_due(struct modules *modules)
{
    uint64_t now = clock_now(), interval = rprof_load(&modules->full_scan_interval_ns);

    if (now < rprof_load(&modules->full_scan_due_ns))
        return false;
    interval = interval ? 2 * interval : FIRST_FULL_SCAN_INTERVAL_NS;
    if (interval > LAST_FULL_SCAN_INTERVAL_NS)
        interval = LAST_FULL_SCAN_INTERVAL_NS;
    rprof_store(&modules->full_scan_interval_ns, interval);
    rprof_store(&modules->full_scan_due_ns, now + interval);
    return true;
}

static struct module *discover(struct module_search *search, uintptr_t pc)
{
    struct modules *modules = search->modules;
    const struct module *last = rprof_acquire(&modules->last_scanned);
    uintptr_t successor;

    if (!last || !find_successor(last, &successor))
        return scan_everything(search, pc);

    struct module *found = scan(search, successor, next_is_permanent(last->permanent, last->bias),
                                pc, &modules->last_scanned);

    return found || !full_scan_is_due(modules) ? found : scan_everything(search, pc);
}

struct module *modules_find(struct module_search *search, uintptr_t pc)
{
    for (unsigned i = module_count(search->modules); i-- > 0;) {
        struct module *module = rprof_acquire(&search->modules->numbered[i]);

        if (contains(module, pc) && !rprof_load(&module->unloaded) &&
            modules_confirm(search, module))
            return module;
    }
    if (search->scanned_all || !&_r_debug)
        return NULL;

    struct module *found = discover(search, pc);

    search->scanned_all = !found;
    return found;
}

struct module *modules_find_variable(struct module_search *search, uintptr_t address)
{
    for (unsigned i = module_count(search->modules); i-- > 0;) {
        struct module *module = rprof_acquire(&search->modules->numbered[i]);

        if (module && address >= module->end && address < module->data_end &&
            modules_confirm(search, module))
            return module;
    }
    return NULL;
}
