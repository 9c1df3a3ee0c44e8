/*
 * Each peer has file records of its own, all named "[socket]", so that its calls are counted like
 * any others. Safe in a signal handler. Everything here needs agent_active(), and keeps errno.
 */
#pragma once

#include <sys/socket.h>

#include "calls/descriptors.h"
#include "rprof/peers.h"

/* What descriptor.socket holds. Neither side is set until something has shown which it is. */
enum socket_flags {
    SOCKET_CLIENT = 1 << 0,
    SOCKET_SERVER = 1 << 1,
    SOCKET_UNCONNECTED = 1 << 2,
};

/* Asks the kernel for a socket's peer, and updates entry->socket. The writer is held. */
rprof_ref peer_discover(struct writer *writer, struct descriptor *entry);

/* The file for a readable address, as a socket on that side sees it. Hold no writer. */
rprof_ref peer_at(const void *address, socklen_t length, enum socket_flags side);

/* The same for a datagram that an unconnected socket has sent to an address, or received. */
rprof_ref peer_of_datagram(struct descriptor *entry, const void *address, socklen_t length,
                           bool sent);

/* The peer that a file stands for, or NULL. `file` may be 0. */
struct rprof_peer *peer_of_file(rprof_ref file);
