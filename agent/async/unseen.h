/*
 * Rings that were set up by a call which no wrapper saw, as by a statically linked liburing. They
 * are found among the descriptors, and only the kernel's count of their requests is to be had.
 * Needs agent_active(); safe in a signal handler.
 */
#pragma once

#include <stdbool.h>

/* These ask the kernel. The second gives -1 unless there is just one. */
bool descriptor_is_ring(int fd);
int descriptor_of_only_ring(void);

void unseen_tick(void);
void unseen_image_ends(void);
void unseen_forked(void);

/* Leaves out a ring whose requests someone else counts: see io_claim_code(). */
void unseen_claim(int fd);
