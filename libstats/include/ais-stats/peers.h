/* Who is at the other ends of a program's sockets. */
#ifndef AIS_STATS_PEERS_H
#define AIS_STATS_PEERS_H

#include <ais-stats/profile.h>

enum {
    AIS_PEERS = AIS_WAIT_TABLES + 3 /* struct ais_peer */
};

/* Its calls are also in the file "[socket]". */
struct ais_peer {
    /* Such as "10.0.0.7:5432" or a path; a server's are "10.0.0.7:*" or "clients of PATH". */
    const char *address;
    bool outbound; /* one address, which the program called on */
    struct ais_io read;
    struct ais_io write;
    uint64_t wait_ns; /* in those calls, and in polls, connect and accept; summed over threads */
};

#endif
