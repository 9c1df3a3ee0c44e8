/*
 * A tracer is stopped for every signal, and one that is part of the program does not expect ticks.
 * So a process that asks to be traced is not sampled, nor are its descendants.
 */
#pragma once

#include <stdbool.h>

/* For the next image. Also in a vfork child. */
bool tracing_is_on(void);
