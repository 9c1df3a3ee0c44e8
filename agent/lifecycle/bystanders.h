/* The other threads of a process in which the agent has just stood down. */
#pragma once

/* Returns once none of them can still be inside the agent, or after a second. */
void bystanders_wait(void);
