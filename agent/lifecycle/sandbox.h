/* Standing down before a seccomp filter that would kill the program for the agent's calls. */
#pragma once

/* `mode` is a SECCOMP_MODE_*, and `filter` the struct sock_fprog that goes with it. */
void sandbox_is_coming(long mode, const void *filter);
