/*
 * The AIS_STATS_* variables that the image started with. They are copied, because a program may
 * clear its environment or write its title over it. Safe in a signal handler.
 */
#pragma once

#include "platform/compiler.h"
#include "platform/text.h"

/* Each NAME=VALUE with its NUL, one after another. Filled as the image starts. */
extern INTERNAL struct text setting_copies;

/* The value, or NULL. */
const char *agent_setting(const char *name);

/* Walks the copies, each NAME=VALUE, from NULL to NULL. */
const char *settings_next(const char *variable);

/* The value, if `variable` is NAME=VALUE. `name` ends at a NUL or at its own '='. */
const char *variable_value(const char *variable, const char *name);
