#include "intercept/patch.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "platform/kernel.h"

enum {
    SEARCH_STEP = 1 << 20,
    STATUS_BYTES = 16 << 10,
};

/* One mapping, which stays for good. */
struct trampolines {
    uint8_t code[PATCH_SITES][TRAMPOLINE_BYTES];
    const struct trampolines *earlier;
};

patch_handler *patched_call;
static const struct trampolines *latest;

bool patch_is_trampoline(const uint8_t *address)
{
    for (const struct trampolines *each = latest; each; each = each->earlier) {
        if ((uintptr_t)address - (uintptr_t)each->code < sizeof(each->code))
            return true;
    }
    return false;
}

bool patch_is_unfiltered(void)
{
    char *status = kernel_map(STATUS_BYTES);
    bool unfiltered = status && kernel_read_file("/proc/self/status", status, STATUS_BYTES) > 0 &&
                      !strstr(status, "\nSeccomp:\t2");

    if (status)
        kernel_unmap(status, STATUS_BYTES);
    return unfiltered;
}

static bool within_reach(uintptr_t a, uintptr_t b)
{
    return (a > b ? a - b : b - a) < TRAMPOLINE_REACH;
}

/* Below the code is tried first: above a program is where its heap grows. */
static struct trampolines *map_near(uintptr_t code)
{
    uintptr_t base = code & -(uintptr_t)SEARCH_STEP;

    for (long step = 1; step < 2 * TRAMPOLINE_REACH / SEARCH_STEP; step++) {
        long below = TRAMPOLINE_REACH / SEARCH_STEP;
        uintptr_t hint =
            step < below ? base - step * SEARCH_STEP : base + (2 * below - step) * SEARCH_STEP;
        long pages = kernel(SYS_mmap, hint, sizeof(struct trampolines), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (kernel_failed(pages))
            return NULL;
        if (within_reach(pages, code))
            return (struct trampolines *)pages;
        kernel_unmap((void *)pages, sizeof(struct trampolines));
    }
    return NULL;
}

/* The pages stay executable throughout: other threads may be running other code in them. */
static bool overwrite(uint8_t *code, const uint8_t *bytes, size_t length)
{
    uintptr_t first = (uintptr_t)code & -getauxval(AT_PAGESZ);
    size_t span = (uintptr_t)code + length - first;

    if (kernel(SYS_mprotect, first, span, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    memcpy(code, bytes, length);
    __builtin___clear_cache((char *)code, (char *)code + length);
    kernel(SYS_mprotect, first, span, PROT_READ | PROT_EXEC);
    return true;
}

void patch_finish(struct patch *patch)
{
    uint8_t jumps[PATCH_SITES][JUMP_BYTES_LIMIT];
    size_t lengths[PATCH_SITES] = {0};
    struct trampolines *trampolines =
        patch->count ? map_near((uintptr_t)patch->sites[0].start) : NULL;
    unsigned done = 0;

    if (trampolines) {
        for (unsigned i = 0; i < patch->count; i++)
            lengths[i] = site_prepare(&patch->sites[i], trampolines->code[i], jumps[i]);
        trampolines->earlier = latest;
        __builtin___clear_cache((char *)trampolines, (char *)(trampolines + 1));
        if (kernel(SYS_mprotect, trampolines, sizeof(*trampolines), PROT_READ | PROT_EXEC) == 0) {
            for (unsigned i = 0; i < patch->count; i++)
                done += overwrite(patch->sites[i].start, jumps[i], lengths[i]);
        }
        if (done)
            latest = trampolines;
        else
            kernel_unmap(trampolines, sizeof(*trampolines));
    }
    patch->missed += patch->count - done;
    patch->count = 0;
}

void patch_site(struct patch *patch, const struct site *site)
{
    /* Architectures reach somewhat further than TRAMPOLINE_REACH. */
    if (patch->count == PATCH_SITES ||
        (patch->count && site->start - patch->sites[0].start > SEARCH_STEP))
        patch_finish(patch);
    patch->sites[patch->count++] = *site;
}
