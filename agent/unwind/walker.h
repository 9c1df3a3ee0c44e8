/* What one writer's walks work with, and what all of them share. Safe in a signal handler. */
#pragma once

#include "registers.h"
#include "unwind/interpreter.h"
#include "unwind/memo.h"
#include "unwind/modules.h"
#include "unwind/stack_memory.h"

/* Rules are remembered under their address; every other key is a hash. */
struct unwind_cache {
    struct memo memo;
    struct modules modules;
};

/* It is here so as not to be on the program's stack, which may be tiny. */
struct walker {
    struct writer *writer;
    struct unwind_cache *cache;
    struct saved_registers saved; /* of the latest signal frame */
    struct stack stack;
    struct interpreted_stack interpreted;
    struct module_search search;
    struct stack_memory memory;
};

/* Made on first use. Both are NULL if memory ran out. */
struct unwind_cache *unwind_cache_of_process(void);
struct walker *walker_begin(struct writer *writer);

/* Publishes the module's origin, once. 0 if there is no room. */
rprof_ref origin_of_module(struct walker *walker, struct module *module);
