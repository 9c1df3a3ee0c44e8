#include "builtins.h"

#include <string.h>

enum {
    ENTRY_OFFSET_WORD = 2,      /* in a kernel's descriptor */
    BUILTIN_ENTRY_OFFSET = 256, /* a compiled kernel's code is in another section */
};

enum opcode {
    ATOMIC_SWAP = 0x1e,
    WRITE_WORD = 0x37,
    COPY_ATOMIC_RESULT = 0x40,
    COPY_BYTES = 0x50,
};

/* A copy is done in phases, each with a source and a target; the last pair is where it ends. */
struct ends {
    char *source;
    char *target;
};

union arguments {
    struct {
        uint32_t *start, *second_phase, *end;
        uint32_t value, work_items;
    } fill;
    struct {
        struct ends phases[2], end;
        uint32_t work_items;
    } misaligned;
    struct {
        struct ends phases[4], end;
        uint32_t work_items;
    } aligned;
};

uint64_t kernel_entry(uint64_t kernel_object)
{
    return kernel_object + ((const int64_t *)kernel_object)[ENTRY_OFFSET_WORD];
}

static void copy(struct ends start, struct ends end)
{
    memmove(start.target, start.source, end.source - start.source);
}

/* The three kernels are told apart by where their arguments repeat the size of the grid. */
bool run_builtin_kernel(const hsa_kernel_dispatch_packet_t *packet)
{
    const union arguments *arguments = packet->kernarg_address;

    if (kernel_entry(packet->kernel_object) != packet->kernel_object + BUILTIN_ENTRY_OFFSET)
        return false;
    if (arguments->fill.work_items == packet->grid_size_x) {
        for (uint32_t *word = arguments->fill.start; word < arguments->fill.end; word++)
            *word = arguments->fill.value;
    } else if (arguments->misaligned.work_items == packet->grid_size_x) {
        copy(arguments->misaligned.phases[0], arguments->misaligned.end);
    } else {
        copy(arguments->aligned.phases[0], arguments->aligned.end);
    }
    return true;
}

static uint64_t pair(const uint32_t *words)
{
    return (uint64_t)words[1] << 32 | words[0];
}

void run_commands(const uint32_t packet[16])
{
    const uint32_t *command = (const uint32_t *)(pair(&packet[2]) & 0xfffffffffffc);
    const uint32_t *end = command + (packet[4] & 0xfffff);
    uint64_t swapped_out = 0;

    for (; command < end && command[0] >> 30 == 3; command += 2 + (command[0] >> 16 & 0x3fff)) {
        switch (command[0] >> 8 & 0xff) {
        case ATOMIC_SWAP:
            swapped_out = __atomic_exchange_n((uint64_t *)pair(&command[2]), pair(&command[4]),
                                              __ATOMIC_SEQ_CST);
            break;
        case COPY_ATOMIC_RESULT:
            *(uint64_t *)pair(&command[4]) = swapped_out;
            break;
        case COPY_BYTES:
            memcpy((void *)pair(&command[4]), (void *)pair(&command[2]), command[6] & 0x3ffffff);
            break;
        case WRITE_WORD:
            *(uint32_t *)pair(&command[2]) = command[4];
            break;
        default: /* cache flushes and waits, which mean nothing here */
            break;
        }
    }
}
