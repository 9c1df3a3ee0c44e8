/*
 * What a poll waits for: time alone, the one descriptor that it watches or that ends it, or else an
 * event. The rules of wait.h hold. A poll whose timeout is zero is not measured.
 */
#pragma once

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "calls/wait.h"

enum patience {
    PATIENCE_NONE,
    PATIENCE_LIMITED,
    PATIENCE_ENDLESS,
};

static inline enum patience patience_of_ms(int timeout_ms)
{
    if (!timeout_ms)
        return PATIENCE_NONE;
    return timeout_ms < 0 ? PATIENCE_ENDLESS : PATIENCE_LIMITED;
}

/* Of a timespec or a timeval, which may be NULL or a bad pointer. */
enum patience patience_of(const void *timeout);

/* The pointers may be bad. Each `end` returns the result that it is given. */
void poll_begin(struct io_call *call, const struct pollfd *fds, nfds_t count,
                enum patience patience, uintptr_t caller);
int poll_end(struct io_call *call, const struct pollfd *fds, nfds_t count, int result);

struct selection {
    int count;
    const fd_set *sets[3];
};

void select_begin(struct io_call *call, const struct selection *selection, enum patience patience,
                  uintptr_t caller);
int select_end(struct io_call *call, const struct selection *selection, int result);

void epoll_begin(struct io_call *call, int set_fd, enum patience patience, uintptr_t caller);
int epoll_end(struct io_call *call, int set_fd, const struct epoll_event *events, int result);

static inline void signal_wait_begin(struct io_call *call, uintptr_t caller)
{
    wait_begin(call, RPROF_TIME_EVENT, wait_object((struct object){RPROF_OBJECT_NAMED, "a signal"}),
               caller);
}

/* As wait_end(). A wait for a peer names a file or 0, and also counts for that file's peer. */
void descriptor_wait_end(struct io_call *call);
