/* Who is at the other end of a socket. The calls are in the cells of the files that name it. */
#pragma once

#include "rprof/segment.h"

enum rprof_peer_kind {
    RPROF_PEER_REMOTE = 1,  /* at this address */
    RPROF_PEER_CLIENT_HOST, /* the clients at this address, on any port */
    RPROF_PEER_CLIENTS,     /* whoever comes to this address, which is the process's own */
    RPROF_PEER_PAIR,        /* from socketpair() */
    RPROF_PEER_UNCONNECTED,
    RPROF_PEER_OTHERS, /* of another family, several in one call, or past the limit */
};

/* `wait_ns` is a counter that all threads share; the rest is write-once. Records may be equal. */
struct rprof_peer {
    uint8_t kind;
    uint8_t family; /* AF_UNIX, AF_INET or AF_INET6; 0 if it has no address */
    uint16_t port;
    rprof_ref path;      /* of a Unix socket; "@" stands for each NUL of an abstract name */
    uint8_t address[16]; /* in network order */
    uint64_t wait_ns;    /* in polls, connect and accept */
};
