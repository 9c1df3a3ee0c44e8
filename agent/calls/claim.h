/* Whether a call is another's to count: see io_claim_begin(). Safe in a signal handler. */
#pragma once

#include "calls/call.h"

extern INTERNAL bool code_is_claimed;

/* Whether the call was made beneath a claim on its file. */
bool claim_covers(const struct io_call *call);

bool claim_covers_code(uintptr_t caller);
