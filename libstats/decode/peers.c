/* The other ends of sockets and pipes. */
#include <arpa/inet.h>
#include <inttypes.h>

#include <ais-stats/log.h>
#include <ais-stats/peers.h>

#include "base/counts.h"
#include "decode/parts.h"
#include "rprof/peers.h"

static const char *address_of(const struct decoder *decoder, const struct rprof_peer *peer)
{
    char host[INET6_ADDRSTRLEN];

    if (!inet_ntop(peer->family, peer->address, host, sizeof(host)))
        return profile_text(decoder->profile, snapshot_text(decoder->snapshot, peer->path));

    const char *port = peer->kind == RPROF_PEER_CLIENT_HOST
                           ? "*"
                           : profile_format(decoder->profile, "%u", peer->port);

    return profile_format(decoder->profile, peer->family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
                          port);
}

static const char *name_of(const struct decoder *decoder, const struct rprof_peer *peer)
{
    switch (peer->kind) {
    case RPROF_PEER_REMOTE:
    case RPROF_PEER_CLIENT_HOST:
        return address_of(decoder, peer);
    case RPROF_PEER_CLIENTS:
        return profile_format(decoder->profile, "clients of %s", address_of(decoder, peer));
    case RPROF_PEER_PAIR:
        return profile_text(decoder->profile, "[socket pair]");
    case RPROF_PEER_UNCONNECTED:
        return profile_text(decoder->profile, "[unconnected]");
    default:
        return profile_text(decoder->profile, "[other peers]");
    }
}

/* The end of a file of that kind, or 0. */
static uint32_t end_of(const struct decoder *decoder, rprof_ref ref, enum rprof_kind kind)
{
    struct rprof_file file;

    snapshot_get(decoder->snapshot, RPROF_FILES, ref, &file, sizeof(file));
    return file.has_end && file.kind == kind ? file.device : 0;
}

static bool peer_of(const struct decoder *decoder, rprof_ref file, struct rprof_peer *peer)
{
    return snapshot_get(decoder->snapshot, RPROF_PEERS, end_of(decoder, file, RPROF_KIND_SOCKET),
                        peer, sizeof(*peer));
}

const char *decode_other_end(const struct decoder *decoder, rprof_ref file)
{
    uint32_t pipe = end_of(decoder, file, RPROF_KIND_PIPE);
    struct rprof_peer peer;

    if (pipe)
        return profile_format(decoder->profile, "pipe %" PRIu32, pipe);
    return peer_of(decoder, file, &peer) ? name_of(decoder, &peer) : "";
}

static void add_row(const struct decoder *decoder, const struct rprof_peer *peer,
                    struct ais_peer row)
{
    row.address = name_of(decoder, peer);
    row.outbound = peer->kind == RPROF_PEER_REMOTE;
    profile_add(decoder->profile, AIS_PEERS, &row);
}

void decode_peer_transfer(const struct decoder *decoder, rprof_ref file,
                          const struct ais_transfer *transfer, bool waited)
{
    uint64_t time_ns = count_sum(transfer->read.time_ns, transfer->write.time_ns);
    struct rprof_peer peer;

    if (peer_of(decoder, file, &peer))
        add_row(decoder, &peer,
                (struct ais_peer){.read = transfer->read,
                                  .write = transfer->write,
                                  .wait_ns = waited ? time_ns : 0});
}

void decode_peers(struct decoder *decoder)
{
    struct rprof_writer writer;
    struct rprof_peer peer;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_PEERS, &at, &peer, sizeof(peer));) {
        ais_id thread = decoded_thread(decoder, at.writer);

        if (peer.kind == RPROF_PEER_CLIENTS && thread)
            profile_add(decoder->profile, AIS_CHANNELS,
                        &(struct ais_channel){thread, name_of(decoder, &peer), AIS_OP_OPEN, 1});
        if (peer.wait_ns)
            add_row(decoder, &peer, (struct ais_peer){.wait_ns = peer.wait_ns});
    }
    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        uint64_t elapsed_ns = time_between(writer.call_start_ns, decoder->end_ns);

        if (writer.call_start_ns && writer.state == RPROF_WRITER_ACTIVE &&
            peer_of(decoder, writer.call_file, &peer))
            add_row(decoder, &peer, (struct ais_peer){.wait_ns = elapsed_ns});
    }
}
