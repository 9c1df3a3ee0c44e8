#include "calls/peers.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/un.h>

#include "calls/state.h"
#include "platform/kernel.h"
#include "publish/files.h"

enum {
    MOST_PEERS = 256, /* for each writer */
    FIRST_EPHEMERAL_PORT = 32768,
    PATH_BYTES = sizeof(((struct sockaddr_un *)0)->sun_path),
};

union address {
    sa_family_t family;
    struct sockaddr_in in;
    struct sockaddr_in6 in6;
    struct sockaddr_un un;
};

/* Without padding, so that it can be hashed. */
struct peer {
    uint8_t kind;
    uint8_t family;
    uint16_t port;
    uint8_t address[16];
    char path[PATH_BYTES + 2];
};

static uint16_t host_order(uint16_t port)
{
    const uint8_t *bytes = (const uint8_t *)&port;

    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static void copy_path(struct peer *peer, const char *path, size_t length)
{
    memcpy(peer->path, path, path[0] ? strnlen(path, length) : length);
    for (size_t i = 0; !path[0] && i < length; i++) {
        if (!path[i])
            peer->path[i] = '@';
    }
}

static struct peer parse(const void *bytes, size_t length)
{
    const size_t path_offset = offsetof(struct sockaddr_un, sun_path);
    struct peer peer = {RPROF_PEER_REMOTE};
    union address address = {.un = {0}};

    length = length < sizeof(address.un) ? length : sizeof(address.un);
    memcpy(&address, bytes, length);
    if (address.family == AF_UNIX && length >= path_offset) {
        peer.family = AF_UNIX;
        copy_path(&peer, address.un.sun_path, length - path_offset);
    } else if (address.family == AF_INET && length >= sizeof(address.in)) {
        peer.family = AF_INET;
        peer.port = host_order(address.in.sin_port);
        memcpy(peer.address, &address.in.sin_addr, sizeof(address.in.sin_addr));
    } else if (address.family == AF_INET6 &&
               length >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
        static const uint8_t mapped[12] = {[10] = 0xff, 0xff};
        const uint8_t *host = address.in6.sin6_addr.s6_addr;
        size_t skipped = memcmp(host, mapped, sizeof(mapped)) == 0 ? sizeof(mapped) : 0;

        peer.family = skipped ? AF_INET : AF_INET6;
        peer.port = host_order(address.in6.sin6_port);
        memcpy(peer.address, host + skipped, sizeof(peer.address) - skipped);
    } else {
        peer.kind = RPROF_PEER_OTHERS;
    }
    return peer;
}

static bool has_name(const struct peer *peer)
{
    return peer->port || peer->path[0];
}

static bool matches(rprof_ref ref, const void *key)
{
    const struct rprof_peer *record = segment_at(ref);
    const struct peer *peer = key;

    return record->kind == peer->kind && record->family == peer->family &&
           record->port == peer->port &&
           memcmp(record->address, peer->address, sizeof(peer->address)) == 0 &&
           strcmp(record->path ? segment_at(record->path) : "", peer->path) == 0;
}

static rprof_ref add_record(struct writer *writer, const struct peer *peer)
{
    rprof_ref path =
        peer->path[0] ? writer_text(writer, peer->path, strlen(peer->path), NEED_ROW) : 0;
    struct rprof_peer *record = writer_append(writer, RPROF_PEERS, 0, sizeof(*record), NEED_ROW);

    if (!record || (peer->path[0] && !path))
        return 0;
    *record = (struct rprof_peer){peer->kind, peer->family, peer->port, path};
    memcpy(record->address, peer->address, sizeof(record->address));
    return writer_publish(writer, RPROF_PEERS);
}

/* 0 past the limit, which does not hold for the few that have no address. */
static rprof_ref find_record(struct writer *writer, struct index *index, const struct peer *peer)
{
    uint32_t hash = hash_bytes(peer, offsetof(struct peer, path) + strlen(peer->path));
    const struct index_entry *known = index_find(index, hash, matches, peer);

    if (known)
        return known->ref;
    if (peer->family && index->table && index->table->count >= MOST_PEERS)
        return 0;

    rprof_ref ref = add_record(writer, peer);

    if (ref)
        index_insert(index, hash, ref);
    return ref;
}

static rprof_ref file_of(struct writer *writer, const struct peer *peer)
{
    struct io_part *part = io_part(writer);

    if (!part)
        return 0;

    rprof_ref record = find_record(writer, &part->peers, peer);

    if (!record)
        record = find_record(writer, &part->peers, &(struct peer){RPROF_PEER_OTHERS});
    return file_with_end(writer, "[socket]", RPROF_KIND_SOCKET, record);
}

static struct peer as_client(struct peer remote)
{
    if (remote.family == AF_INET || remote.family == AF_INET6) {
        remote.kind = RPROF_PEER_CLIENT_HOST;
        remote.port = 0;
    }
    return remote;
}

static struct peer clients_of(struct peer own)
{
    own.kind = RPROF_PEER_CLIENTS;
    return own;
}

static long ask(bool for_peer, int fd, struct peer *peer)
{
    union address address = {0};
    socklen_t length = sizeof(address);
    long result = for_peer ? kernel(SYS_getpeername, fd, &address, &length)
                           : kernel(SYS_getsockname, fd, &address, &length);

    *peer = parse(&address, result == 0 ? length : 0);
    return result;
}

/*
 * For a socket that was connected out of sight. Of the ephemeral ports, Linux prefers the even
 * ones for connect() and the odd ones for bind().
 */
static bool looks_accepted(const struct peer *own, const struct peer *remote)
{
    if (remote->family == AF_UNIX)
        return !has_name(remote);
    return remote->port >= FIRST_EPHEMERAL_PORT &&
           (own->port < FIRST_EPHEMERAL_PORT || (own->port % 2 == 1 && remote->port % 2 == 0));
}

static struct peer find_peer(struct descriptor *entry)
{
    struct peer remote, own;
    long error = -ask(true, entry->fd, &remote);
    unsigned side = entry->socket & (SOCKET_CLIENT | SOCKET_SERVER);

    entry->socket = (uint8_t)(side | (error == ENOTCONN ? SOCKET_UNCONNECTED : 0));
    if (error != ENOTCONN && remote.kind == RPROF_PEER_OTHERS)
        return remote;
    if (side == SOCKET_CLIENT)
        return error ? (struct peer){RPROF_PEER_UNCONNECTED} : remote;
    if (side == SOCKET_SERVER && remote.port)
        return as_client(remote);
    ask(false, entry->fd, &own);
    if (error)
        return has_name(&own) ? clients_of(own) : (struct peer){RPROF_PEER_UNCONNECTED};
    if (!has_name(&own) && !has_name(&remote))
        return (struct peer){RPROF_PEER_PAIR};
    if (side != SOCKET_SERVER && !looks_accepted(&own, &remote))
        return remote;
    return remote.family == AF_UNIX ? clients_of(own) : as_client(remote);
}

rprof_ref peer_discover(struct writer *writer, struct descriptor *entry)
{
    struct peer peer = find_peer(entry);

    return file_of(writer, &peer);
}

rprof_ref peer_at(const void *address, socklen_t length, enum socket_flags side)
{
    struct peer peer = parse(address, length);
    struct writer *writer = agent_writer();

    if (side == SOCKET_SERVER)
        peer = as_client(peer);

    rprof_ref file = file_of(writer, &peer);

    io_leave(writer);
    return file;
}

/* Whoever speaks first is the client. Its calls that name no peer go to the one that it last did.
 */
rprof_ref peer_of_datagram(struct descriptor *entry, const void *address, socklen_t length,
                           bool sent)
{
    sa_family_t family = AF_UNSPEC;

    if (entry->socket == SOCKET_UNCONNECTED)
        entry->socket |= sent ? SOCKET_CLIENT : SOCKET_SERVER;
    if (length >= sizeof(family))
        memcpy(&family, address, sizeof(family));
    if (entry->socket & SOCKET_SERVER)
        return family == AF_UNIX ? entry->file : peer_at(address, length, SOCKET_SERVER);

    rprof_ref file = peer_at(address, length, SOCKET_CLIENT);

    if (sent && file)
        rprof_store(&entry->file, file);
    return file;
}

struct rprof_peer *peer_of_file(rprof_ref file)
{
    const struct rprof_file *record = segment_at(file);

    return file && record->has_end && record->kind == RPROF_KIND_SOCKET ? segment_at(record->device)
                                                                        : NULL;
}
