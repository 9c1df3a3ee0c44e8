/* What a function of Python's own library means when a thread waits in it. */
#pragma once

enum cpython_role {
    ROLE_NONE,
    ROLE_CONDITION,  /* it takes a lock in order to be woken, as do events and queues */
    ROLE_JOIN,       /* or to wait for a thread's end */
    ROLE_SELECTOR,   /* it polls, perhaps for an event loop */
    ROLE_EVENT_LOOP, /* it runs asyncio's loop, or calls one that is written in C */
    ROLE_SLEEP,      /* asyncio.sleep() */
};

enum cpython_role cpython_role_of(const char *path, const char *name);
