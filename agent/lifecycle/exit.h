/* The end of an image. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

/* After agent_active(): has every part publish what it still holds. The image may yet go on. */
void image_ends(void);

/* Publishes the status, and gives the segment up. Calls that follow are still counted in it. */
void process_exits(int status);

/* Records a gap if Go's linker has left its note in the program. */
void go_runtime_notice(void);

/* Without cgo it takes the thread pointer, so that no handler of the agent's can run any more. */
bool go_runtime_replaces_tls(void);
