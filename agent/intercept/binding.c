/* Finding the definition that a wrapper hides, among libraries that come and go. */
#include "intercept/binding.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#include "platform/loaded.h"
#include "platform/next.h"

enum {
    CACHE_ENTRIES = 256,
    CACHE_PROBES = 4,
    DEEPEST_DEPENDENCY = 8,
};

/* `check` is the key xor the function, so that an entry which two threads tore matches no key. */
struct cached {
    uintptr_t check;
    uintptr_t function;
};

static BULK struct cached targets[CACHE_ENTRIES];
uintptr_t binding_unload_count;

struct search {
    const char *name;
    uintptr_t caller;
    void (*choose)(struct search *search); /* called under the loader's lock */
    const struct link_map *calling;
    void *function;
};

static const char *dynamic_string(const struct link_map *object, Elf64_Xword offset)
{
    return (const char *)loaded_table(object, DT_STRTAB) + offset;
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static bool answers_to(const struct link_map *object, const char *name)
{
    Elf64_Xword soname = loaded_value(object, DT_SONAME);

    if (soname)
        return strcmp(dynamic_string(object, soname), name) == 0;
    return strcmp(file_name(object->l_name), file_name(name)) == 0;
}

bool binding_needs(const struct link_map *object, const struct link_map *library)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED &&
            answers_to(library, dynamic_string(object, entry->d_un.d_val)))
            return true;
    }
    return object == library;
}

/*
 * What was loaded ahead of libc is in the global scope, which the loader searches first. Of the
 * rest, the caller's own library is preferred, and then the earliest.
 */
static void choose_nearest(struct search *search)
{
    bool ahead_of_libc = true;

    for (const struct link_map *object = loaded_agent(); object && (object = object->l_next);) {
        void *function = loaded_symbol(object, search->name);
        bool needed = function && search->calling && binding_needs(search->calling, object);

        if (function && (!search->function || needed))
            search->function = function;
        if (needed || (function && ahead_of_libc))
            return;
        ahead_of_libc = ahead_of_libc && !answers_to(object, "libc.so.6");
    }
}

const struct link_map *binding_last_at_start(void)
{
    static const struct link_map *known;
    const struct link_map *last = __atomic_load_n(&known, __ATOMIC_RELAXED);

    if (!last) {
        for (last = loaded_first(); last->l_next;)
            last = last->l_next;
        __atomic_store_n(&known, last, __ATOMIC_RELAXED);
    }
    return last;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool depends_on(const struct link_map *root, const struct link_map *library, unsigned depth)
{
    if (binding_needs(root, library))
        return true;
    for (const struct link_map *user = binding_last_at_start(); depth && (user = user->l_next);) {
        if (user != library && binding_needs(user, library) && depends_on(root, user, depth - 1))
            return true;
    }
    return false;
}

/* The object whose dlopen brought this one in, or NULL if it came with the program. */
static const struct link_map *root_of(const struct link_map *object)
{
    const struct link_map *root = object;

    for (; object && object != binding_last_at_start(); object = object->l_prev) {
        if (binding_needs(object, root))
            root = object;
    }
    return object && root != object ? root : NULL;
}

/* What dlopen brings in sees all else that the opened library depends on. */
static void choose_private(struct search *search)
{
    const struct link_map *root = root_of(search->calling);

    for (const struct link_map *object = binding_last_at_start();
         root && !search->function && (object = object->l_next);) {
        void *function = loaded_symbol(object, search->name);

        if (function && depends_on(root, object, DEEPEST_DEPENDENCY))
            search->function = function;
    }
}

static void choose_nothing(struct search *search)
{
    (void)search;
}

/* Runs under the loader's lock, so nothing is unloaded meanwhile. */
static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    if (search->caller && !loaded_part(info, PT_LOAD, search->caller))
        return 0;
    for (const struct link_map *object = loaded_first(); object && search->caller;
         object = object->l_next) {
        if (object->l_name == info->dlpi_name)
            search->calling = object;
    }
    search->choose(search);
    return 1;
}

static struct search run(struct search search)
{
    if (!NEXT(dl_iterate_phdr)(visit, &search)) {
        search.caller = 0;
        NEXT(dl_iterate_phdr)(visit, &search);
    }
    return search;
}

void *binding_resolve(const char *name, const void *caller)
{
    return run((struct search){name, (uintptr_t)caller, choose_nearest}).function;
}

bool binding_is_private(const char *name, const void *caller)
{
    return binding_last_at_start()->l_next &&
           run((struct search){name, (uintptr_t)caller, choose_private}).function;
}

const struct link_map *binding_object_at(const void *address)
{
    return run((struct search){NULL, (uintptr_t)address, choose_nothing}).calling;
}

static COLD void *resolve_and_cache(const char *name, const void *caller, uintptr_t key,
                                    struct cached *set)
{
    static unsigned turn;
    void *function = binding_resolve(name, caller);
    struct cached *entry = &set[__atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED) % CACHE_PROBES];

    if (function) {
        __atomic_store_n(&entry->function, (uintptr_t)function, __ATOMIC_RELAXED);
        __atomic_store_n(&entry->check, key ^ (uintptr_t)function, __ATOMIC_RELAXED);
    }
    return function;
}

void *binding_target(const char *name, const void *caller)
{
    uintptr_t key = (uintptr_t)name * 0xff51afd7ed558ccd +
                    ((uintptr_t)caller >> 12) * 0x9e3779b97f4a7c15 +
                    __atomic_load_n(&binding_unload_count, __ATOMIC_RELAXED) * 0xc4ceb9fe1a85ec53;
    struct cached *set = &targets[(key >> 48) % (CACHE_ENTRIES / CACHE_PROBES) * CACHE_PROBES];

    for (unsigned i = 0; i < CACHE_PROBES; i++) {
        uintptr_t function = __atomic_load_n(&set[i].function, __ATOMIC_RELAXED);

        if (likely((__atomic_load_n(&set[i].check, __ATOMIC_RELAXED) ^ function) == key))
            return (void *)function;
    }
    return resolve_and_cache(name, caller, key, set);
}

EXPORT int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);

    __atomic_fetch_add(&binding_unload_count, 1, __ATOMIC_RELAXED);
    return result;
}
