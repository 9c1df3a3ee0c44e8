#include "sampling/places.h"

#include <errno.h>
#include <sched.h>

#include "platform/next.h"
#include "publish/scratch.h"
#include "rprof/sampling.h"
#include "thread/thread.h"

enum {
    CPUS_PER_GROUP = 8,
    GROUPS = 512,
};

/* Threads that race to make a table or a group waste one, and lose nothing. */
static rprof_ref *groups;
static __thread uint64_t bytes_placed;

static uint64_t bytes_moved(void)
{
    return this_thread.writer->read_bytes + this_thread.writer->write_bytes;
}

void places_process_starts(void)
{
    groups = NULL;
}

void places_thread_starts(void)
{
    bytes_placed = bytes_moved();
}

static struct rprof_cpu_use *use_of(uint32_t cpu)
{
    rprof_ref *table = rprof_acquire(&groups);

    if (!table) {
        table = scratch_take(GROUPS * sizeof(*table));
        rprof_release(&groups, table);
    }
    if (!table || cpu >= GROUPS * CPUS_PER_GROUP)
        return NULL;

    rprof_ref known = rprof_acquire(&table[cpu / CPUS_PER_GROUP]);
    struct rprof_cpu_use *group =
        known ? segment_at(known)
              : segment_records(RPROF_CPU_USES, sizeof(*group), CPUS_PER_GROUP, NEED_DETAIL);

    if (!group)
        return NULL;
    if (!known) {
        for (uint32_t i = 0; i < CPUS_PER_GROUP; i++)
            rprof_store(&group[i].cpu, cpu - cpu % CPUS_PER_GROUP + i);
        rprof_release(&table[cpu / CPUS_PER_GROUP], segment_ref(group));
    }
    return &group[cpu % CPUS_PER_GROUP];
}

uint32_t places_add(uint64_t cpu_ns, uint64_t storage_ns)
{
    int error = errno;
    uint32_t cpu = (uint32_t)NEXT(sched_getcpu)();
    struct rprof_cpu_use *use = use_of(cpu);
    uint64_t moved = bytes_moved();
    uint64_t placed = __atomic_exchange_n(&bytes_placed, moved, __ATOMIC_RELAXED);

    errno = error;
    if (use) {
        rprof_add_shared(&use->cpu_ns, cpu_ns);
        rprof_add_shared(&use->io_ns, storage_ns);
        rprof_add_shared(&use->io_bytes, moved > placed ? moved - placed : 0);
    }
    return cpu;
}
