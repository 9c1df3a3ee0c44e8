#include "outside/call_sites.h"

#include <string.h>

#include "base/index.h"

static uint64_t key_of(int tid, const struct task_call *call)
{
    uint64_t key = hash_mix(hash_mix(0, tid), call->number);

    return hash_mix(hash_mix(hash_mix(key, call->pc), call->sp), call->arguments[0]);
}

struct call_site *call_site_of(struct call_sites *sites, struct ledger *ledger, int tid,
                               const struct task_call *call, uint64_t now_ns)
{
    uint64_t key = key_of(tid, call);
    struct call_site *site = &sites->sites[key % KEPT_CALL_SITES];

    if (site->key != key) {
        call_site_settle(site, ledger, now_ns);
        *site = (struct call_site){key};
    }
    return site;
}

void call_site_settle(struct call_site *site, struct ledger *ledger, uint64_t now_ns)
{
    if (site->owed_ns)
        ledger_add_waiting(ledger, site->row, site->owed_ns, now_ns);
    site->owed_ns = 0;
}

void call_sites_note(struct call_sites *sites, uint32_t stack, long number)
{
    sites->numbers[stack % KEPT_CALL_SITES].stack = stack;
    sites->numbers[stack % KEPT_CALL_SITES].number = number;
}

bool call_sites_know(const struct call_sites *sites, uint32_t stack, long number)
{
    return stack && sites->numbers[stack % KEPT_CALL_SITES].stack == stack &&
           sites->numbers[stack % KEPT_CALL_SITES].number == number;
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
