#include "outside/call_sites.h"

#include <string.h>

#include "base/index.h"

static uint64_t key_of(int tid, const struct task_call *call)
{
    uint64_t key = hash_mix(hash_mix(0, tid), call->number);

    return hash_mix(hash_mix(hash_mix(key, call->pc), call->sp), call->arguments[0]);
}

void call_sites_note(struct call_sites *sites, int tid, const struct task_call *call,
                     uint32_t stack, ais_id row)
{
    uint64_t key = key_of(tid, call);

    sites->rows[key % KEPT_CALL_SITES].key = key;
    sites->rows[key % KEPT_CALL_SITES].row = row;
    sites->numbers[stack % KEPT_CALL_SITES].stack = stack;
    sites->numbers[stack % KEPT_CALL_SITES].number = call->number;
}

ais_id call_sites_row(const struct call_sites *sites, int tid, const struct task_call *call)
{
    uint64_t key = key_of(tid, call);

    return sites->rows[key % KEPT_CALL_SITES].key == key ? sites->rows[key % KEPT_CALL_SITES].row
                                                         : 0;
}

/* glibc sets the number just before the instruction. */
static long number_in_code(const struct subject *subject, uint64_t pc)
{
#ifdef __x86_64__
    uint8_t code[7] = {0};

    subject_read(subject, pc + 1 - sizeof(code), code, sizeof(code));
    if (memcmp(code + 3, "\x31\xc0\x0f\x05", 4) == 0) /* xor %eax, %eax; syscall */
        return 0;
    if (code[0] == 0xb8 && memcmp(code + 3, "\0\0\x0f\x05", 4) == 0) /* mov $N, %eax; syscall */
        return code[1] | code[2] << 8;
#else
    uint32_t code[2] = {0};

    subject_read(subject, pc + 1 - sizeof(code), code, sizeof(code));
    if ((code[0] & 0x7fe0001f) == 0x52800008 && code[1] == 0xd4000001) /* mov x8, #N; svc #0 */
        return code[0] >> 5 & 0xffff;
#endif
    return NO_SYSTEM_CALL;
}

long call_sites_number(const struct call_sites *sites, const struct subject *subject,
                       uint32_t stack, uint64_t pc)
{
    if (stack && sites->numbers[stack % KEPT_CALL_SITES].stack == stack)
        return sites->numbers[stack % KEPT_CALL_SITES].number;
    return number_in_code(subject, pc);
}

enum {
    FOOTPRINT_WORDS = 512,
};

struct footprint footprint_of(const struct raw_stack *stack)
{
    const struct raw_frame *frames = stack->frames;
    struct footprint footprint = {0};

    for (unsigned i = 0; i + 1 < stack->count && i < FOOTPRINT_FRAMES; i++) {
        if (frames[i].script || frames[i + 1].script || !frames[i].cfa ||
            frames[i].cfa - frames[0].cfa >= FOOTPRINT_WORDS * sizeof(uint64_t))
            break;
        footprint.slots[i] = frames[i].cfa - sizeof(uint64_t);
        footprint.addresses[footprint.count++] = frames[i + 1].address + 1;
    }
    return footprint;
}

bool footprint_is_intact(const struct footprint *footprint, const struct subject *subject)
{
    uint64_t words[FOOTPRINT_WORDS], start = footprint->slots[0];
    size_t bytes = footprint->count ? footprint->slots[footprint->count - 1] - start + 8 : 0;

    if (!bytes || subject_read(subject, start, words, bytes) != bytes)
        return false;
    for (unsigned i = 0; i < footprint->count; i++) {
        if (words[(footprint->slots[i] - start) / sizeof(*words)] != footprint->addresses[i])
            return false;
    }
    return true;
}
