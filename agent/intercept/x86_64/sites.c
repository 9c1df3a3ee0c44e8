/*
 * `syscall` is two bytes long and a jump five, so the jump goes some instructions earlier, and the
 * trampoline begins with a copy of those.
 */
#include "intercept/sites.h"

#include <cpuid.h>
#include <string.h>

#include "intercept/patch.h"
#include "intercept/x86_64/instruction.h"
#include "platform/compiler.h"
#include "platform/kernel.h"

enum {
    JUMP_BYTES = 5,
    SYSCALL_BYTES = 2,
    LEAD_INSTRUCTIONS = 12,
    LEAD_BYTES = 80,
    MOV_TO_EAX = 0xb8, /* of a constant; the low bits name other registers */
    MOV_REGISTER = 0x89,
    REX = 0x40,
    REX_R = 4,
    REX_B = 1,
    LEGACY_SAVE_BYTES = 512,
    SAVE_HEADER_BYTES = 64,
    VECTOR_COMPONENTS = 0xe6, /* SSE, AVX and the three of AVX-512 */
};

/* For redirected.S. */
INTERNAL void redirected_syscall(void);
INTERNAL uint64_t redirected_save_bytes;
INTERNAL uint32_t redirected_components; /* for xsave; 0 if there is only fxsave */

static bool loads_ring_call(const uint8_t *code)
{
    uint32_t number;

    memcpy(&number, code + 1, sizeof(number));
    return (code[0] & 0xf8) == MOV_TO_EAX && number >= SYSCALL_URING_SETUP &&
           number <= SYSCALL_URING_REGISTER;
}

const uint8_t *sites_next_mention(const uint8_t *from, const uint8_t *end)
{
    /* The three numbers share their upper bytes. */
    for (const uint8_t *at = from + 2; at < end && (at = memmem(at, end - at, "\1\0\0", 3)); at++) {
        if (loads_ring_call(at - 2))
            return at - 2;
    }
    return NULL;
}

const uint8_t *sites_next_unmapping(const uint8_t *from, const uint8_t *end)
{
    static const uint8_t load[] = {MOV_TO_EAX, SYS_munmap, 0, 0, 0};

    return from < end ? memmem(from, end - from, load, sizeof(load)) : NULL;
}

/* The register that the instruction copies into eax or rax, or -1. */
static int copied_to_eax(const uint8_t *code)
{
    unsigned rex = (*code & 0xf0) == REX ? *code++ : 0;

    if (code[0] != MOV_REGISTER || (code[1] & 0xc7) != 0xc0 || (rex & REX_B))
        return -1;
    return (code[1] >> 3 & 7) | (rex & REX_R ? 8 : 0);
}

/* Whether the function loads constants into the register, and none but a ring's calls. */
static bool holds_ring_call(const uint8_t *function, const uint8_t *end, int number_register)
{
    bool loaded = false;

    for (const uint8_t *at = function; at < end; at += instruction_at(at, end).length) {
        bool high = *at == (REX | REX_B);

        if ((at[high] & 0xf8) != MOV_TO_EAX || ((at[high] & 7) | high << 3) != number_register)
            continue;
        if (!loads_ring_call(at + high))
            return false;
        loaded = true;
    }
    return loaded;
}

/* A compiler may load the number before a loop, and copy it to eax in each round. */
static bool gives_ring_call(const uint8_t *function, const uint8_t *end, const uint8_t *code)
{
    int source = copied_to_eax(code);

    return source < 0 ? *code == MOV_TO_EAX && loads_ring_call(code)
                      : holds_ring_call(function, end, source);
}

/* The instructions that lead straight to the present one, and that would work elsewhere too. */
struct recent_instructions {
    uint8_t *starts[LEAD_INSTRUCTIONS + 1]; /* the last is the present one */
    unsigned count;
};

/* The last place in (from, to] that a branch of the function goes to, or `from`. */
static const uint8_t *last_entry(const uint8_t *function, const uint8_t *end, const uint8_t *from,
                                 const uint8_t *to, bool *computed)
{
    struct instruction instruction;

    for (const uint8_t *at = function; at < end; at += instruction.length) {
        instruction = instruction_at(at, end);
        *computed |= instruction.flow == FLOW_COMPUTED;
        if (instruction.flow == FLOW_BRANCH && instruction.target > from &&
            instruction.target <= to)
            from = instruction.target;
    }
    return from;
}

static bool place_jump(const uint8_t *function, const uint8_t *end,
                       const struct recent_instructions *lead, struct site *site)
{
    uint8_t *call = lead->starts[lead->count - 1];
    bool computed = false;
    const uint8_t *entry = last_entry(function, end, lead->starts[0], call, &computed);
    unsigned first = 0;

    while (lead->starts[first] < entry || call - lead->starts[first] > LEAD_BYTES)
        first++;
    *site = (struct site){.call = call};
    /* Best is to replace one instruction: whatever else runs, runs as before. */
    for (unsigned i = first; i + 1 < lead->count; i++) {
        if (lead->starts[i + 1] - lead->starts[i] >= JUMP_BYTES)
            site->start = lead->starts[i];
        site->certain |= gives_ring_call(function, end, lead->starts[i]);
    }
    /* Replacing several takes knowing that nothing jumps between them. */
    for (unsigned i = lead->count; !site->start && !computed && i-- > first;) {
        if (call + SYSCALL_BYTES - lead->starts[i] >= JUMP_BYTES)
            site->start = lead->starts[i];
    }
    return site->start;
}

/*
 * A function that does not decode to its last byte may hold data, and one that was redirected holds
 * what is left of the instructions under its jumps. Both are left alone.
 */
static bool is_plain_code(const uint8_t *function, const uint8_t *end)
{
    struct instruction instruction;

    for (const uint8_t *at = function; at < end; at += instruction.length) {
        instruction = instruction_at(at, end);
        if (!instruction.length ||
            (instruction.flow == FLOW_BRANCH && patch_is_trampoline(instruction.target)))
            return false;
    }
    return true;
}

unsigned sites_find(uint8_t *function, const uint8_t *end, struct site sites[SITES_PER_FUNCTION],
                    unsigned *missed)
{
    struct instruction instruction;
    struct recent_instructions lead = {0};
    unsigned count = 0;

    if (!memmem(function, end - function, "\x0f\x05", SYSCALL_BYTES) ||
        !is_plain_code(function, end))
        return 0;
    for (uint8_t *at = function; at < end; at += instruction.length) {
        instruction = instruction_at(at, end);
        if (lead.count == countof(lead.starts))
            memmove(lead.starts, lead.starts + 1, --lead.count * sizeof(lead.starts[0]));
        lead.starts[lead.count++] = at;
        if (instruction.flow == FLOW_SYSCALL) {
            if (count < SITES_PER_FUNCTION && place_jump(function, end, &lead, &sites[count]))
                count++;
            else
                ++*missed;
        }
        if (instruction.flow != FLOW_ONWARD)
            lead.count = 0;
    }
    return count;
}

static void measure_vector_state(void)
{
    unsigned size, offset, features, unused, enabled;
    uint64_t bytes = LEGACY_SAVE_BYTES + SAVE_HEADER_BYTES;

    __cpuid(1, unused, unused, features, unused);
    if (features & bit_OSXSAVE) {
        __asm__("xgetbv" : "=a"(enabled), "=d"(unused) : "c"(0));
        redirected_components = enabled & VECTOR_COMPONENTS;
    }
    for (unsigned component = 2; redirected_components >> component; component++) {
        __cpuid_count(0xd, component, size, offset, unused, unused);
        if ((redirected_components >> component & 1) && offset + size > bytes)
            bytes = offset + size;
    }
    redirected_save_bytes = bytes;
}

static uint8_t *emit(uint8_t *at, const void *bytes, size_t length)
{
    return (uint8_t *)memcpy(at, bytes, length) + length;
}

/* An instruction that ends in the distance to `target`, and that will be at `home`. */
static uint8_t *emit_relative(uint8_t *at, const uint8_t *home, const char *opcode,
                              const uint8_t *target)
{
    size_t length = strlen(opcode);
    int32_t distance = (int32_t)(target - (home + length + sizeof(distance)));

    return emit(emit(at, opcode, length), &distance, sizeof(distance));
}

size_t site_prepare(const struct site *site, uint8_t trampoline[TRAMPOLINE_BYTES],
                    uint8_t jump[JUMP_BYTES_LIMIT])
{
    void (*handler)(void) = redirected_syscall;
    uint8_t *pointer = trampoline + TRAMPOLINE_BYTES - sizeof(handler);
    const uint8_t *back = site->call + SYSCALL_BYTES;
    uint8_t *at = emit(trampoline, site->start, site->call - site->start);

    if (!redirected_save_bytes)
        measure_vector_state();
    emit(pointer, &handler, sizeof(handler));
    /* `syscall` destroys rcx and r11, so they are free. */
    at = emit_relative(at, at, "\x48\x8d\x0d", back);    /* lea back, %rcx */
    at = emit_relative(at, at, "\x4c\x8d\x1d", at + 13); /* lea 1f, %r11 */
    at = emit_relative(at, at, "\xff\x25", pointer);     /* jmp *pointer */
    at = emit(at, "\x0f\x05", SYSCALL_BYTES);            /* 1: syscall */
    emit_relative(at, at, "\xe9", back);                 /* jmp back */

    emit_relative(jump, site->start, "\xe9", trampoline);
    return JUMP_BYTES;
}
