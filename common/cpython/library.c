#include "cpython/library.h"

#include <stdbool.h>
#include <string.h>

/* A name has its class before it only from 3.11 on. */
static bool has_ending(const char *text, const char *end)
{
    size_t length = strlen(text), end_length = strlen(end);

    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

/* In the threading module only a Condition takes a lock for the sake of exclusion. */
static enum cpython_role role_in_threading(const char *name)
{
    if (has_ending(name, "__enter__") || has_ending(name, "_acquire_restore"))
        return ROLE_NONE;
    if (has_ending(name, "_wait_for_tstate_lock") || has_ending(name, "_shutdown") ||
        has_ending(name, "join"))
        return ROLE_JOIN;
    return ROLE_CONDITION;
}

enum cpython_role cpython_role_of(const char *path, const char *name)
{
    if (has_ending(path, "/threading.py"))
        return role_in_threading(name);
    if (has_ending(path, "/selectors.py"))
        return ROLE_SELECTOR;
    if ((has_ending(path, "/asyncio/base_events.py") && has_ending(name, "_run_once")) ||
        (has_ending(path, "/asyncio/runners.py") && has_ending(name, "run")))
        return ROLE_EVENT_LOOP;
    if (has_ending(path, "/asyncio/tasks.py") && strcmp(name, "sleep") == 0)
        return ROLE_SLEEP;
    return ROLE_NONE;
}
