/*
 * The modules that walks have met, shared by all threads. They are found in the loader's list, by
 * checked reads and without its lock, and only when a walk comes upon an unknown address. A module
 * is never forgotten, since another walk may be using it. Safe in a signal handler.
 */
#pragma once

#include "unwind/module.h"

enum {
    MODULE_LIMIT = 4096,
};

struct modules {
    uint32_t count;
    struct module *last_scanned; /* the loader appends, so anything new comes after this one */
    uint64_t full_scan_due_ns;
    uint64_t full_scan_interval_ns;
    struct module *numbered[MODULE_LIMIT];
};

/* One walk's view: it checks each module that can be unloaded once, and scans at most once. */
struct module_search {
    struct modules *modules;
    struct module *spare;
    const struct module *confirmed[16];
    unsigned confirmed_count;
    bool scanned_all;
    _Alignas(16) uint8_t buffer[MODULE_BUFFER_BYTES];
};

static inline void modules_begin_search(struct module_search *search, struct modules *modules)
{
    search->modules = modules;
    search->confirmed_count = 0;
    search->scanned_all = false;
}

/* Whether a module that was found earlier is still, or again, where it was. */
bool modules_confirm(struct module_search *search, struct module *module);

/* NULL for an address that is in none. */
struct module *modules_find(struct module_search *search, uintptr_t pc);

/* Among the modules that have been met. */
struct module *modules_find_variable(struct module_search *search, uintptr_t address);
