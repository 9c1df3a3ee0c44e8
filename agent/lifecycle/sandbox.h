/*
 * A program may forbid itself what the agent needs: system calls, by a seccomp filter or by having
 * them dispatched to itself, or an instruction. The agent then stands down first.
 */
#pragma once

#include <stdbool.h>

/* Takes over what the launcher or the image before has found out. */
void sandbox_image_starts(void);

/* The program is about to make this call, of whatever kind. Keeps errno. */
void sandbox_before_syscall(long number, const long arguments[]);

bool sandbox_can_read(const char *path);
