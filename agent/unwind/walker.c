#include "unwind/walker.h"

#include "platform/kernel.h"
#include "publish/gaps.h"
#include "thread/thread.h"

static struct unwind_cache *shared_cache;

static struct gap no_memory = {
    "stacks-no-memory",
    "the agent could not map the memory with which it takes stacks; raise `ulimit -v`",
};

void unwind_process_starts(bool forked)
{
    /* The parent's cache refers to records in the parent's segment. */
    if (forked && shared_cache)
        shared_cache = NULL;
    if (!forked)
        stack_memory_first_thread();
}

struct unwind_cache *unwind_cache_of_process(void)
{
    struct unwind_cache *known = rprof_acquire(&shared_cache);

    if (likely(known))
        return known;

    struct unwind_cache *fresh = kernel_map(sizeof(*fresh));

    /* A few walks touch most of its pages, and each would fault twice: on a read, then a write. */
    if (fresh)
        kernel_populate(&fresh->memo, sizeof(fresh->memo));
    if (!fresh || __atomic_compare_exchange_n(&shared_cache, &known, fresh, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE))
        return fresh;
    kernel_unmap(fresh, sizeof(*fresh));
    return known;
}

struct walker *walker_begin(struct writer *writer)
{
    struct walker *walker = writer_part(writer, PART_UNWIND, sizeof(*walker));
    struct unwind_cache *cache = unwind_cache_of_process();

    if (unlikely(!walker || !cache)) {
        gap_add(&no_memory, 1);
        return NULL;
    }
    walker->writer = writer;
    walker->cache = cache;
    window_close(&walker->memory.window);
    modules_begin_search(&walker->search, &cache->modules);
    return walker;
}
