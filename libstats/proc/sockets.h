/* The peers of a process's sockets, named as the agent names them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SOCKET_TABLES = 5,
};

#define SOCKET_PAIR "[socket pair]"

struct socket_peer {
    char name[128]; /* "127.0.0.1:5432", "clients of /run/db.sock" and so on */
    bool outbound;
};

/* Starts zeroed. One of the kernel's tables is read when a socket is missing from its copy. */
struct sockets {
    struct socket_table {
        struct socket_entry *entries;
        size_t count;
    } tables[SOCKET_TABLES];
};

/* `link` is the descriptor's path in /proc. */
struct socket_peer sockets_peer(struct sockets *sockets, int pid, const char *link, uint64_t inode);
void sockets_free(struct sockets *sockets);
