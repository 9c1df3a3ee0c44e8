/*
 * What is in the epoll sets, as far as epoll_ctl() has shown it. Any answer may be "not known".
 * Lock-free, and safe in a signal handler. Needs agent_active(); hold no writer.
 */
#pragma once

#include <sys/epoll.h>

#include "calls/descriptors.h"

/* After the calls have succeeded. */
void epoll_set_made(int set_fd);
void epoll_set_changed(int set_fd, int operation, int fd, const struct epoll_event *event);
void epoll_set_delivered(int set_fd, int events);

bool epoll_set_is_empty(int set_fd);

/* NULL unless the set has exactly one member. */
const struct descriptor *epoll_set_sole_member(int set_fd);

/* The descriptor whose events carry this data, or -1. */
int epoll_set_member(int set_fd, uint64_t data);
