#include "async/redirect.h"

#include <link.h>
#include <string.h>

#include "async/syscall.h"
#include "async/watch.h"
#include "intercept/functions.h"
#include "intercept/patch.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "thread/thread.h"

enum {
    AROUND_CALLER_BYTES = 256 << 10,
    /* liburing's mmap and munmap are in functions beside those that name a ring's call. */
    NEIGHBOURHOOD_BYTES = 4 << 10,
    REMEMBERED_OBJECTS = 1024,
};

static struct gap refused_gap = {
    .id = "deep-incomplete",
    .message =
        "--deep could not redirect some system call instructions near code that uses "
        "io_uring: the code is not writable, has no unwind tables, or has no room for a jump",
};

static bool deep;

/* Guarded by the loader's lock, under which dl_iterate_phdr calls back. */
static unsigned long long loads_seen, unloads_seen;
static bool tried_once;

static bool dispatch(long words[7], uintptr_t caller)
{
    struct system_call call = {.number = (int)words[0], .way = BY_INSTRUCTION, .caller = caller};

    memcpy(call.arguments, words + 1, sizeof(call.arguments));
    if (system_call_is_asynchronous(call.number)) {
        words[0] = system_call_measure(&call);
        return true;
    }
    if (call.number == SYS_mmap && agent_active()) {
        words[0] = system_call_make(&call);
        if (!kernel_failed(words[0]))
            async_mapped((void *)words[0], (int)words[5], words[6]);
        return true;
    }
    if (call.number == SYS_munmap && agent_active())
        async_unmapping((void *)words[1], words[2]);
    if (call.number == SYS_close && agent_active())
        async_closing(words[1], words[1]);
    return false;
}

/* Redirects the sites of every function that overlaps [from, to), and returns where it stopped. */
static const uint8_t *redirect_functions(struct patch *patch, const struct functions *functions,
                                         const uint8_t *from, const uint8_t *to)
{
    struct function function;

    for (; from < to && functions_next(functions, from, &function) && function.start < to;
         from = function.end) {
        struct site sites[SITES_PER_FUNCTION];
        unsigned count = sites_find(function.start, function.end, sites, &patch->missed);

        for (unsigned i = 0; i < count; i++) {
            if (deep || sites[i].certain)
                patch_site(patch, &sites[i]);
        }
    }
    return from > to ? from : to;
}

static bool has_site(const struct functions *functions, const uint8_t *address)
{
    struct site sites[SITES_PER_FUNCTION];
    struct function function;
    unsigned missed = 0;

    return functions_next(functions, address, &function) && function.start <= address &&
           (sites_find(function.start, function.end, sites, &missed) || missed);
}

static void redirect_code(const struct functions *functions, const uint8_t *from, const uint8_t *to)
{
    size_t around = deep ? NEIGHBOURHOOD_BYTES : 0;
    const uint8_t *done = from;
    struct patch patch = {0};

    patched_call = dispatch;
    for (const uint8_t *at = from; (at = sites_next_mention(at, to)); at++) {
        if (at + around >= done && (at < done || has_site(functions, at)))
            done = redirect_functions(&patch, functions, at - around > done ? at - around : done,
                                      at + around + 1);
    }
    patch_finish(&patch);
    /* liburing's teardown is cold code, which the linker puts far from the rest. */
    for (const uint8_t *at = from; deep && done != from && (at = sites_next_unmapping(at, to));)
        at = has_site(functions, at) ? redirect_functions(&patch, functions, at, at + 1) : at + 1;
    patch_finish(&patch);
    if (deep && patch.missed)
        gap_add(&refused_gap, patch.missed);
}

/* libc is wrapped, the loader uses no ring, and the agent's own calls must stay as they are. */
static bool is_exempt(const struct dl_phdr_info *info, const struct functions *functions)
{
    return strstr(info->dlpi_name, "/libc.so") || strstr(info->dlpi_name, "/ld-linux") ||
           functions_hold(functions, (uintptr_t)redirect_code);
}

static int redirect_if_calling(struct dl_phdr_info *info, size_t size, void *context)
{
    const uint8_t *caller = context;
    struct functions functions;

    (void)size;
    if (tried_once)
        return 1;
    if (!functions_of(info, &functions) || !functions_hold(&functions, (uintptr_t)caller))
        return 0;
    tried_once = true;
    if (!is_exempt(info, &functions) && patch_is_unfiltered())
        redirect_code(&functions,
                      caller - functions.code > AROUND_CALLER_BYTES ? caller - AROUND_CALLER_BYTES
                                                                    : functions.code,
                      functions.code_end - caller > AROUND_CALLER_BYTES
                          ? caller + AROUND_CALLER_BYTES
                          : functions.code_end);
    return 1;
}

void redirect_around(uintptr_t caller)
{
    static bool settled;

    if (deep || rprof_acquire(&settled))
        return;
    /* A second thread that sets up a ring meanwhile waits here, at the loader's lock. */
    if (!agent_setting("AIS_STATS_DEEP"))
        NEXT(dl_iterate_phdr)(redirect_if_calling, (void *)caller);
    rprof_release(&settled, true);
}

/* Whether the object is new, which it is taken to be once. */
static bool remember(const struct dl_phdr_info *info)
{
    static BULK const void *objects[REMEMBERED_OBJECTS];
    static unsigned count;

    /* Another object may be where an unloaded one was. A redirected site is not found again. */
    if (info->dlpi_subs != unloads_seen)
        count = 0;
    unloads_seen = info->dlpi_subs;
    for (unsigned i = 0; i < count; i++) {
        if (objects[i] == info->dlpi_phdr)
            return false;
    }
    if (count < REMEMBERED_OBJECTS)
        objects[count++] = info->dlpi_phdr;
    return true;
}

static int redirect_if_new(struct dl_phdr_info *info, size_t size, void *context)
{
    bool *first = context;
    struct functions functions;

    (void)size;
    if (*first && info->dlpi_adds == loads_seen)
        return 1;
    *first = false;
    loads_seen = info->dlpi_adds;
    if (remember(info) && functions_of(info, &functions) && !is_exempt(info, &functions))
        redirect_code(&functions, functions.code, functions.code_end);
    return 0;
}

void redirect_new_objects(void)
{
    bool first = true;

    if (unlikely(deep))
        NEXT(dl_iterate_phdr)(redirect_if_new, &first);
}

void redirect_process_starts(void)
{
    const char *setting = agent_setting("AIS_STATS_DEEP");

    if (likely(!setting) || setting[0] != '1')
        return;
    deep = true;
    redirect_new_objects();
}
