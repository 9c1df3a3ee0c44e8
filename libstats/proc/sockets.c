#include "proc/sockets.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

struct socket_address {
    uint64_t inode;
    char text[112];
};

typedef bool line_parser(const char *line, struct socket_address *socket);

/* The kernel prints an address as 32-bit words in the machine's own order. */
static void spell(struct socket_address *socket, const char *hex, unsigned port)
{
    struct in6_addr address = {0};
    char text[INET6_ADDRSTRLEN];
    size_t words = strlen(hex) / 8;

    for (size_t i = 0; i < words; i++)
        sscanf(hex + 8 * i, "%8" SCNx32, &address.s6_addr32[i]);
    if (words == 1 || IN6_IS_ADDR_V4MAPPED(&address))
        snprintf(socket->text, sizeof(socket->text), "%s:%u",
                 inet_ntop(AF_INET, &address.s6_addr32[words - 1], text, sizeof(text)), port);
    else
        snprintf(socket->text, sizeof(socket->text), "[%s]:%u",
                 inet_ntop(AF_INET6, &address, text, sizeof(text)), port);
}

static bool parse_internet(const char *line, struct socket_address *socket)
{
    char own[33], peer[33];
    unsigned own_port, peer_port;

    if (sscanf(line, "%*s %32[0-9A-F]:%x %32[0-9A-F]:%x %*s %*s %*s %*s %*s %*s %" SCNu64, own,
               &own_port, peer, &peer_port, &socket->inode) != 5)
        return false;
    spell(socket, peer_port ? peer : own, peer_port ? peer_port : own_port);
    return socket->inode;
}

static bool parse_unix(const char *line, struct socket_address *socket)
{
    return sscanf(line, "%*s %*s %*s %*s %*s %*s %" SCNu64 "%*[ ]%111[^\n]", &socket->inode,
                  socket->text) == 2;
}

static void read_table(struct sockets *sockets, int pid, const char *name, line_parser *parse)
{
    char line[512];

    snprintf(line, sizeof(line), "/proc/%d/net/%s", pid, name);

    FILE *table = fopen(line, "re");

    while (table && fgets(line, sizeof(line), table) &&
           array_grow(&sockets->all, sockets->count, sizeof(*sockets->all)))
        sockets->count += parse(line, &sockets->all[sockets->count]);
    if (table)
        fclose(table);
}

const char *sockets_address(struct sockets *sockets, int pid, uint64_t inode)
{
    static const char *const internet[] = {"tcp", "tcp6", "udp", "udp6"};

    if (!sockets->is_read) {
        for (size_t i = 0; i < sizeof(internet) / sizeof(*internet); i++)
            read_table(sockets, pid, internet[i], parse_internet);
        read_table(sockets, pid, "unix", parse_unix);
        sockets->is_read = true;
    }
    for (size_t i = 0; i < sockets->count; i++) {
        if (sockets->all[i].inode == inode)
            return sockets->all[i].text;
    }
    return NULL;
}

void sockets_free(struct sockets *sockets)
{
    free(sockets->all);
}
