#include "unwind/stack_memory.h"

#include <pthread.h>
#include <sys/auxv.h>

#include "registers.h"

enum {
    /* The kernel leaves twice this much free below the first thread's stack. */
    DEEPEST_STACK = 64 << 20,
};

static pthread_t first_thread;

/* Every page from `low` up to `top` has been read. A guard page stops that for good. */
static __thread struct {
    uintptr_t top;
    uintptr_t low;
    uintptr_t excluded;
    uint32_t excluded_bytes;
    bool at_guard;
} own;

void stack_memory_first_thread(void)
{
    first_thread = pthread_self();
}

void stack_memory_exclude(const void *start, size_t bytes)
{
    own.excluded = (uintptr_t)start;
    own.excluded_bytes = (uint32_t)bytes;
}

/* glibc keeps a thread's descriptor at the top of its stack; the kernel, some random bytes. */
static uintptr_t find_top(void)
{
    pthread_t self = pthread_self();

    return pthread_equal(self, first_thread) ? getauxval(AT_RANDOM) : (uintptr_t)self;
}

static void extend_down_to(uintptr_t address)
{
    while (own.low > address && !own.at_guard) {
        uintptr_t page = page_floor(own.low - 1);

        if (page_is_readable(page))
            own.low = page;
        else
            own.at_guard = true;
    }
}

bool stack_memory_in_use(uintptr_t address)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    return own.low <= frame && frame <= address && address < own.top;
}

bool stack_memory_is_own(uintptr_t address)
{
    return own.low <= address && address < own.top;
}

void stack_memory_enter(struct stack_memory *memory, uintptr_t stack_pointer)
{
    if (unlikely(!own.top)) {
        uintptr_t top = find_top() & -sizeof(uint64_t);

        own.low = top;
        signal_fence();
        own.top = top;
    }
    memory->span = 0;
    /* Ruling out a nearby stack by probes would touch every page of the thread's own. */
    if (own.top - stack_pointer > DEEPEST_STACK ||
        stack_pointer - own.excluded <= own.excluded_bytes)
        return;
    extend_down_to(stack_pointer);
    if (own.low > stack_pointer)
        return;
    /* An epilogue's rule still looks for the registers that it has popped. */
    memory->low = stack_pointer - RED_ZONE_BYTES;
    if (memory->low < own.low)
        memory->low = own.low;
    memory->span = own.top - memory->low;
}
