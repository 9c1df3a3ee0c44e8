#include "unwind/walker.h"

#include "lifecycle/agent.h"
#include "lifecycle/events.h"
#include "platform/kernel.h"
#include "publish/gaps.h"

static struct knowledge *shared_knowledge;

static struct gap no_memory = {
    "stacks-no-memory",
    "the agent could not map the memory with which it takes stacks; raise `ulimit -v`",
};

void unwind_process_starts(bool forked)
{
    /* What the parent knew names the origins of the parent's segment. */
    if (forked && shared_knowledge)
        shared_knowledge = NULL;
    if (!forked)
        stack_memory_first_thread();
}

struct knowledge *knowledge_of_process(void)
{
    struct knowledge *known = rprof_acquire(&shared_knowledge);

    if (likely(known))
        return known;

    struct knowledge *fresh = kernel_map(sizeof(*fresh));

    if (!fresh || __atomic_compare_exchange_n(&shared_knowledge, &known, fresh, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    kernel_unmap(fresh, sizeof(*fresh));
    return known;
}

struct walker *walker_begin(struct writer *writer)
{
    struct walker *walker = writer_part(writer, PART_UNWIND, sizeof(*walker));
    struct knowledge *knowledge = knowledge_of_process();

    if (unlikely(!walker || !knowledge)) {
        gap_add(&no_memory, 1);
        return NULL;
    }
    walker->writer = writer;
    walker->knowledge = knowledge;
    window_close(&walker->memory.window);
    modules_begin_search(&walker->search, &knowledge->modules);
    return walker;
}
