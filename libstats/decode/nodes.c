/* CPU time and I/O by NUMA node. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <ais-stats/outside.h>

#include "base/counts.h"
#include "decode/parts.h"
#include "proc/proc.h"
#include "proc/topology.h"
#include "rprof/io.h"
#include "rprof/sampling.h"

struct use {
    uint64_t cpu_ns;
    uint64_t io_ns;
    uint64_t io_bytes;
};

struct placement {
    struct use nodes[TOPOLOGY_NODES];
    struct use all;
};

static void use_add(struct use *sum, uint64_t cpu_ns, uint64_t io_ns, uint64_t io_bytes)
{
    count_add(&sum->cpu_ns, cpu_ns);
    count_add(&sum->io_ns, io_ns);
    count_add(&sum->io_bytes, io_bytes);
}

static void read_placement(const struct decoder *decoder, struct placement *placement)
{
    struct rprof_cpu_use use;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_CPU_USES, &at, &use, sizeof(use));) {
        int node = topology_cpu_node(use.cpu);

        if (node >= 0) {
            use_add(&placement->nodes[node], use.cpu_ns, use.io_ns, use.io_bytes);
            use_add(&placement->all, use.cpu_ns, use.io_ns, use.io_bytes);
        }
    }
}

/* File systems such as btrfs give their files a device that is no disk, but name one as source. */
static int node_of_mount(const struct ais_mount *mount, uint32_t device)
{
    int node = topology_block_node(device >> 20, device & 0xfffff);
    struct stat source;

    if (node < 0 && strncmp(mount->source, "/dev/", strlen("/dev/")) == 0 &&
        stat(mount->source, &source) == 0 && S_ISBLK(source.st_mode))
        node = topology_block_node(major(source.st_rdev), minor(source.st_rdev));
    return node;
}

/* `mounts` is indexed by id, and [0] gets the sum. */
static void read_mounts(struct decoder *decoder, struct use *mounts, ais_id count)
{
    struct rprof_cell cell;
    struct rprof_file record;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_CELLS, &at, &cell, sizeof(cell));) {
        const struct ais_file *file = cell.ops ? ais_profile_row(decoder->profile, AIS_FILES,
                                                                 decoded_file(decoder, cell.file))
                                               : NULL;

        if (!file || (file->kind != AIS_KIND_FILE && file->kind != AIS_KIND_BLOCK))
            continue;
        use_add(&mounts[0], 0, cell.time_ns, cell.bytes);
        if (!file->mount || file->mount > count)
            continue;

        struct ais_mount *mount = profile_edit(decoder->profile, AIS_MOUNTS, file->mount);

        if (!mounts[file->mount].io_ns && mount->numa_node < 0 &&
            snapshot_get(decoder->snapshot, RPROF_FILES, cell.file, &record, sizeof(record)))
            mount->numa_node = node_of_mount(mount, record.device);
        use_add(&mounts[file->mount], 0, cell.time_ns, cell.bytes);
    }
}

static uint64_t share(uint64_t amount, uint64_t part, uint64_t whole)
{
    return whole && part <= whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}

static void add_node(struct decoder *decoder, const struct placement *placement, int node,
                     const struct use *mounts, ais_id count)
{
    const struct use *use = &placement->nodes[node];
    /* What moved after a thread's last sample is taken to have gone where the rest did. */
    uint64_t bytes = share(mounts[0].io_bytes, use->io_bytes, placement->all.io_bytes);

    profile_add(
        decoder->profile, AIS_NODES,
        &(struct ais_node){decoder->process, node, use->cpu_ns, use->io_ns, bytes, AIS_UNKNOWN});
    for (ais_id mount = 1; mount <= count; mount++) {
        struct ais_node_mount row = {
            .node = node,
            .mount = mount,
            .io_ns = share(use->io_ns, mounts[mount].io_ns, mounts[0].io_ns),
            .io_bytes = share(bytes, mounts[mount].io_bytes, mounts[0].io_bytes),
        };

        if (row.io_ns || row.io_bytes)
            profile_add(decoder->profile, AIS_NODE_MOUNTS, &row);
    }
}

void nodes_decode(struct decoder *decoder)
{
    const struct rprof_identity *owner = &snapshot_header(decoder->snapshot)->owner;

    /* A segment from another machine knows other CPUs and devices. */
    if (topology_node_count() < 2 ||
        memcmp(owner->boot_id, proc_self()->boot_id, sizeof(owner->boot_id)) != 0)
        return;

    ais_id count = ais_profile_count(decoder->profile, AIS_MOUNTS);
    struct use *mounts = calloc(count + 1, sizeof(*mounts));
    struct placement placement = {0};

    if (!mounts)
        return;
    read_placement(decoder, &placement);
    read_mounts(decoder, mounts, count);
    for (int node = 0; node < TOPOLOGY_NODES; node++) {
        if (placement.nodes[node].cpu_ns || placement.nodes[node].io_ns)
            add_node(decoder, &placement, node, mounts, count);
    }
    free(mounts);
}
