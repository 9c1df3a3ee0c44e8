/* Every instruction has the length of a branch, so `svc` itself is replaced. */
#include "intercept/sites.h"

#include <string.h>

#include "platform/compiler.h"
#include "platform/kernel.h"

#define SVC 0xd4000001U
#define BRANCH 0x14000000U
#define MOVE_WIDE 0x52800000U /* movz, with no shift, to a register of either width */
#define MOVE_WIDE_MASK 0x7fe00000U
#define WIDE_REGISTER 0x80000000U

enum {
    NUMBER_REGISTER = 8,
    LEAD_INSTRUCTIONS = 8,
};

INTERNAL void redirected_syscall(void);

static uint32_t word_at(const uint8_t *code)
{
    uint32_t word;

    memcpy(&word, code, sizeof(word));
    return word;
}

static bool loads_ring_call(uint32_t word)
{
    uint32_t number = word >> 5 & 0xffff;

    return (word & MOVE_WIDE_MASK) == MOVE_WIDE && number >= SYSCALL_URING_SETUP &&
           number <= SYSCALL_URING_REGISTER;
}

const uint8_t *sites_next_mention(const uint8_t *from, const uint8_t *end)
{
    for (const uint8_t *at = from + (-(uintptr_t)from & 3); at + 4 <= end; at += 4) {
        if (loads_ring_call(word_at(at)))
            return at;
    }
    return NULL;
}

const uint8_t *sites_next_unmapping(const uint8_t *from, const uint8_t *end)
{
    for (const uint8_t *at = from + (-(uintptr_t)from & 3); at + 4 <= end; at += 4) {
        if ((word_at(at) & ~WIDE_REGISTER) == (MOVE_WIDE | SYS_munmap << 5 | NUMBER_REGISTER))
            return at;
    }
    return NULL;
}

static bool is_certain(const uint8_t *function, const uint8_t *call)
{
    for (const uint8_t *at = call - 4; at >= function && call - at <= 4 * LEAD_INSTRUCTIONS;
         at -= 4) {
        uint32_t word = word_at(at);

        if (word == SVC || (word & 31) == NUMBER_REGISTER)
            return loads_ring_call(word);
    }
    return false;
}

unsigned sites_find(uint8_t *function, const uint8_t *end, struct site sites[SITES_PER_FUNCTION],
                    unsigned *missed)
{
    unsigned count = 0;

    for (uint8_t *at = function; at + 4 <= end; at += 4) {
        if (word_at(at) == SVC && count < SITES_PER_FUNCTION)
            sites[count++] = (struct site){at, at, is_certain(function, at)};
        else if (word_at(at) == SVC)
            ++*missed;
    }
    return count;
}

static uint32_t branch(const uint8_t *from, const uint8_t *to)
{
    return BRANCH | ((uint32_t)((to - from) / 4) & 0x3ffffff);
}

size_t site_prepare(const struct site *site, uint8_t trampoline[TRAMPOLINE_BYTES],
                    uint8_t jump[JUMP_BYTES_LIMIT])
{
    const uint8_t *back = site->call + 4;
    uint32_t enter = branch(site->start, trampoline);
    struct {
        uint32_t code[14];
        void (*handler)(void);
        const uint8_t *back;
    } layout = {
        {
            0xa9be47f0,                    /* stp x16, x17, [sp, -32]! */
            0xf9000bfe,                    /* str x30, [sp, 16] */
            0x58000190,                    /* ldr x16, handler */
            0x580001b1,                    /* ldr x17, back */
            0xd63f0200,                    /* blr x16 */
            0xf9400bfe,                    /* ldr x30, [sp, 16] */
            0x35000090,                    /* cbnz w16, 1f */
            0xa8c247f0,                    /* ldp x16, x17, [sp], 32 */
            SVC,                           /* svc 0 */
            branch(trampoline + 36, back), /* b back */
            0xa8c247f0,                    /* 1: ldp x16, x17, [sp], 32 */
            branch(trampoline + 44, back), /* b back */
        },
        redirected_syscall,
        back,
    };

    memcpy(trampoline, &layout, sizeof(layout));
    memcpy(jump, &enter, sizeof(enter));
    return sizeof(enter);
}
