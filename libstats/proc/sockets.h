/* The addresses of the sockets in a process's network namespace. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed, and is read when it is first asked. */
struct sockets {
    struct socket_address *all;
    size_t count;
    bool is_read;
};

/* The peer's, as "127.0.0.1:5432", or else the socket's own or its path. NULL if it has none. */
const char *sockets_address(struct sockets *sockets, int pid, uint64_t inode);
void sockets_free(struct sockets *sockets);
