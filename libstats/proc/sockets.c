#include "proc/sockets.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/array.h"
#include "rprof/names.h"

#define OTHER_PEERS "[other peers]"

struct socket_entry {
    uint64_t inode;
    char address[109]; /* the peer's host if it has a port, else its own host or path */
    uint16_t own_port;
    uint16_t peer_port;
    bool listens;
    struct socket_peer peer; /* once it has been asked for */
};

/* The kernel prints an address as 32-bit words in the machine's own order. */
static void spell(struct socket_entry *socket, const char *hex)
{
    struct in6_addr address = {0};
    char text[INET6_ADDRSTRLEN];
    size_t words = strlen(hex) / 8;

    for (size_t i = 0; i < words; i++)
        sscanf(hex + 8 * i, "%8" SCNx32, &address.s6_addr32[i]);
    if (words == 1 || IN6_IS_ADDR_V4MAPPED(&address))
        inet_ntop(AF_INET, &address.s6_addr32[words - 1], socket->address, sizeof(socket->address));
    else
        snprintf(socket->address, sizeof(socket->address), "[%s]",
                 inet_ntop(AF_INET6, &address, text, sizeof(text)));
}

static bool parse_internet(const char *line, struct socket_entry *socket)
{
    char own[33], peer[33];
    unsigned state;

    if (sscanf(line, "%*s %32[0-9A-F]:%hx %32[0-9A-F]:%hx %x %*s %*s %*s %*s %*s %" SCNu64, own,
               &socket->own_port, peer, &socket->peer_port, &state, &socket->inode) != 6)
        return false;
    socket->listens = state == TCP_LISTEN;
    spell(socket, socket->peer_port ? peer : own);
    return socket->inode;
}

static bool parse_unix(const char *line, struct socket_entry *socket)
{
    return sscanf(line, "%*s %*s %*s %*s %*s %*s %" SCNu64 "%*[ ]%108[^\n]", &socket->inode,
                  socket->address) >= 1;
}

static struct socket_entry *find(const struct socket_table *table, uint64_t inode)
{
    for (size_t i = 0; i < table->count; i++) {
        if (table->entries[i].inode == inode)
            return &table->entries[i];
    }
    return NULL;
}

static void name_internet(const struct socket_table *table, struct socket_entry *socket)
{
    struct socket_peer *peer = &socket->peer;
    bool was_accepted = false;

    for (const struct socket_entry *other = table->entries; other < table->entries + table->count;
         other++)
        was_accepted |= other->listens && other->own_port == socket->own_port;
    peer->outbound = socket->peer_port && !was_accepted;
    if (!socket->peer_port)
        snprintf(peer->name, sizeof(peer->name), "clients of %s:%u", socket->address,
                 socket->own_port);
    else if (was_accepted)
        snprintf(peer->name, sizeof(peer->name), "%s:*", socket->address);
    else
        snprintf(peer->name, sizeof(peer->name), "%s:%u", socket->address, socket->peer_port);
}

/* 0 if it has none, or is in another network namespace. */
static uint32_t other_end(uint64_t inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } question = {
        {sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {AF_UNIX, .udiag_ino = (uint32_t)inode, .udiag_show = UDIAG_SHOW_PEER,
         .udiag_cookie = {~0U, ~0U}},
    };
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct nlattr attribute;
        uint32_t inode;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

    if (kernel < 0)
        return 0;
    if (send(kernel, &question, sizeof(question), 0) == sizeof(question))
        recv(kernel, &answer, sizeof(answer), MSG_DONTWAIT);
    close(kernel);
    return answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                   answer.attribute.nla_type == UNIX_DIAG_PEER
               ? answer.inode
               : 0;
}

/* An accepted socket has its listener's path. */
static void name_unix(const struct socket_table *table, struct socket_entry *socket)
{
    struct socket_peer *peer = &socket->peer;

    if (*socket->address) {
        snprintf(peer->name, sizeof(peer->name), "clients of %s", socket->address);
        return;
    }

    const struct socket_entry *other = find(table, other_end(socket->inode));

    peer->outbound = other && *other->address;
    snprintf(peer->name, sizeof(peer->name), "%s",
             peer->outbound ? other->address
             : other        ? SOCKET_PAIR
                            : OTHER_PEERS);
}

/* A protocol is known by the start of its name, so the longer names come first. */
static const struct protocol {
    const char *name;
    const char *file;
    bool (*parse)(const char *line, struct socket_entry *socket);
    void (*name_peer)(const struct socket_table *table, struct socket_entry *socket);
} protocols[SOCKET_TABLES] = {
    {"TCPv6", "tcp6", parse_internet, name_internet}, {"TCP", "tcp", parse_internet, name_internet},
    {"UDPv6", "udp6", parse_internet, name_internet}, {"UDP", "udp", parse_internet, name_internet},
    {"UNIX", "unix", parse_unix, name_unix},
};

static void read_table(struct socket_table *table, int pid, const struct protocol *protocol)
{
    char line[512];

    snprintf(line, sizeof(line), "/proc/%d/net/%s", pid, protocol->file);

    FILE *file = fopen(line, "re");

    free(table->entries);
    *table = (struct socket_table){0};
    while (file && fgets(line, sizeof(line), file)) {
        struct socket_entry socket = {0};

        if (protocol->parse(line, &socket) &&
            array_grow(&table->entries, table->count, sizeof(socket)))
            table->entries[table->count++] = socket;
    }
    if (file)
        fclose(file);
}

struct socket_peer sockets_peer(struct sockets *sockets, int pid, const char *link, uint64_t inode)
{
    char protocol[32] = "";
    size_t i = 0;

    getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1);
    while (i < SOCKET_TABLES && !starts_with(protocol, protocols[i].name))
        i++;
    if (i == SOCKET_TABLES)
        return (struct socket_peer){OTHER_PEERS};

    struct socket_table *table = &sockets->tables[i];

    if (!find(table, inode))
        read_table(table, pid, &protocols[i]);

    struct socket_entry *socket = find(table, inode);

    if (!socket)
        return (struct socket_peer){OTHER_PEERS};
    if (!*socket->peer.name)
        protocols[i].name_peer(table, socket);
    return socket->peer;
}

void sockets_free(struct sockets *sockets)
{
    for (size_t i = 0; i < SOCKET_TABLES; i++)
        free(sockets->tables[i].entries);
}
