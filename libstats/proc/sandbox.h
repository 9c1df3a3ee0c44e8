/* The seccomp filter that this process has inherited, if any. Its children will have it too. */
#pragma once

#include "rprof/system_calls.h"

/* Whether the agent can work here. If so, `forbidden` gains the calls that it must not try. */
bool sandbox_admits_agent(uint32_t *forbidden);

/* syscall() for the calls that filters often forbid. Where it would be fatal, it fails with EPERM.
 */
long sandbox_syscall(long number, long a, long b, long c, long d, long e);
