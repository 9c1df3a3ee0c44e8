/* The tables of files, and of what was done to them. */
#include "profile/tables/columns.h"

#include <ais-stats/peers.h>

#define PATTERN_AT(group, offset)                                                                  \
    PART_AT(group, offset, ais_pattern, sequential, SUM, "Calls that began where the last ended"), \
        PART_AT(group, offset, ais_pattern, unaligned, SUM, "Calls not aligned to 4 KiB")

#define FOOTPRINT(group, member, rule, help)                                             \
    PART_AT(#group, offsetof(struct ais_file, group), ais_footprint, member, rule, help, \
            .hidden = true)

#define FOOTPRINT_COLUMNS(group)                                                      \
    FOOTPRINT(group, skips, SUM, "Calls that began beyond the end of the last"),      \
        FOOTPRINT(group, repeated_bytes, SUM,                                         \
                  "Bytes that the same thread had moved before, at least"),           \
        FOOTPRINT(group, least_bytes, MAX, "Different bytes, at least"),              \
        FOOTPRINT(group, first, LEAST, "No earlier byte was moved, counting from 1"), \
        FOOTPRINT(group, last, MAX, "No later byte was moved")

static const struct column mounts[] = {
    COLUMN(ais_mount, path, TEXT, KEY, "Mount point"),
    COLUMN(ais_mount, type, TEXT, KEY, "File system"),
    COLUMN(ais_mount, source, TEXT, KEY, "Device or server"),
    COLUMN(ais_mount, numa_node, I32, LATEST, "NUMA node of its device"),
    COLUMN(ais_mount, files, U64, DERIVED, "Files used"),
    IO_COLUMNS(ais_mount, DERIVED),
    METADATA_AT("metadata", offsetof(struct ais_mount, metadata), DERIVED, false),
    {0},
};

static const struct column files[] = {
    COLUMN(ais_file, path, TEXT, KEY, "Path"),
    /* A path that was ever a regular file stays one, so that its bytes stay in the totals. */
    COLUMN(ais_file, kind, U16, LEAST, "Kind", .value_name = ais_kind_name,
           .limit = AIS_KIND_OTHER + 1),
    COLUMN(ais_file, mount, ID, LATEST, "Mount", AIS_MOUNTS),
    COLUMN(ais_file, flags, U16, FLAGS, "Flags", .hidden = true),
    COLUMN(ais_file, size, U64, MAX, "The largest size seen, in bytes"),
    IO_COLUMNS(ais_file, SUM),
    PATTERN_AT("read_pattern", offsetof(struct ais_file, read_pattern)),
    PATTERN_AT("write_pattern", offsetof(struct ais_file, write_pattern)),
    METADATA_COLUMNS(ais_file, true),
    FOOTPRINT_COLUMNS(read_footprint),
    FOOTPRINT_COLUMNS(write_footprint),
    {0},
};

static const struct column transfers[] = {
    COLUMN(ais_transfer, file, ID, KEY, "File", AIS_FILES),
    INTERFACE_COLUMN(ais_transfer),
    IO_COLUMNS(ais_transfer, SUM),
    {0},
};

static const struct column failures[] = {
    COLUMN(ais_failure, file, ID, KEY, "File", AIS_FILES),
    OP_COLUMN(ais_failure),
    COLUMN(ais_failure, error, I32, KEY, "errno", .value_name = ais_errno_name),
    COLUMN(ais_failure, count, U64, SUM, "Calls that failed"),
    COLUMN(ais_failure, time_ns, U64, SUM, "Time in the calls"),
    {0},
};

static const struct column distributions[] = {
    COLUMN(ais_distribution, thread, ID, KEY, "Thread", AIS_THREADS),
    COLUMN(ais_distribution, file, ID, KEY, "File", AIS_FILES),
    OP_COLUMN(ais_distribution),
    COLUMN(ais_distribution, kind, U32, KEY, "Kind of file", .value_name = ais_kind_name,
           .limit = AIS_KIND_OTHER + 1),
    {"size_bytes", offsetof(struct ais_distribution, size), COLUMN_HISTOGRAM, RULE_SUM,
     "Bytes moved by each successful call"},
    {"latency_ns", offsetof(struct ais_distribution, latency), COLUMN_HISTOGRAM, RULE_SUM,
     "Time taken by each successful call"},
    {0},
};

static const char *protection_name(unsigned protection)
{
    static const char *const names[] = {"---", "r--", "-w-", "rw-", "--x", "r-x", "-wx", "rwx"};

    return names[protection % 8];
}

static const struct column mappings[] = {
    COLUMN(ais_mapping, file, ID, KEY, "File", AIS_FILES),
    COLUMN(ais_mapping, protection, U32, KEY, "Protection", .value_name = protection_name),
    COLUMN(ais_mapping, shared, BOOL, KEY, "MAP_SHARED"),
    COLUMN(ais_mapping, count, U64, SUM, "Mappings made"),
    COLUMN(ais_mapping, bytes, U64, SUM, "Their lengths, summed"),
    COLUMN(ais_mapping, touched_bytes, U64, SUM, "Bytes that had pages behind them"),
    COLUMN(ais_mapping, storage_bytes, U64, SUM, "Bytes that their faults read from devices"),
    COLUMN(ais_mapping, fault_ns, U64, SUM, "Time in major faults, summed over threads"),
    {0},
};

static const struct column peers[] = {
    COLUMN(ais_peer, address, TEXT, KEY, "Address"),
    COLUMN(ais_peer, outbound, BOOL, FLAGS, "One address, which the program called on"),
    IO_COLUMNS(ais_peer, SUM),
    COLUMN(ais_peer, wait_ns, U64, SUM,
           "Time in calls on it and polls for it, summed over threads"),
    {0},
};

static bool is_of_whole_profile(const void *row)
{
    const struct ais_distribution *distribution = row;

    return !distribution->thread && !distribution->file;
}

const struct schema file_schemas[] = {
    {AIS_MOUNTS, "mounts", sizeof(struct ais_mount), mounts, .sparse = true},
    {AIS_FILES, "files", sizeof(struct ais_file), files, .sparse = true},
    {AIS_TRANSFERS, "interfaces", sizeof(struct ais_transfer), transfers, "file", .sparse = true},
    {AIS_FAILURES, "failures", sizeof(struct ais_failure), failures, "file", .sparse = true},
    {AIS_DISTRIBUTIONS, "distributions", sizeof(struct ais_distribution), distributions,
     "thread file", .sparse = true, .derived = is_of_whole_profile},
    {AIS_MAPPINGS, "mappings", sizeof(struct ais_mapping), mappings, .sparse = true},
    {AIS_PEERS, "peers", sizeof(struct ais_peer), peers, .sparse = true},
    {0},
};
