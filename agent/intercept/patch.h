/* Changing code. No thread may be running the instructions that change. Keeps errno. */
#pragma once

#include "intercept/sites.h"
#include "platform/compiler.h"

enum {
    PATCH_SITES = 31, /* their trampolines and a pointer fill a page */
};

/*
 * Runs in place of a patched instruction, with every register saved. `words` are the number and six
 * arguments. If it returns true, words[0] is the result; otherwise the trampoline makes the call.
 */
typedef bool patch_handler(long words[7], uintptr_t caller);

/* The one handler of all sites. Set it before the first patch. */
extern INTERNAL patch_handler *patched_call;

/* Sites that wait for one page of trampolines. Starts zeroed. */
struct patch {
    unsigned count;
    unsigned missed; /* sites that stay as they were */
    struct site sites[PATCH_SITES];
};

void patch_site(struct patch *patch, const struct site *site);
void patch_finish(struct patch *patch);

/* False under a seccomp filter, which might kill a process that makes its code writable. */
bool patch_is_unfiltered(void);

/* Whether a jump to `address` is one that a patch wrote. */
bool patch_is_trampoline(const uint8_t *address);
