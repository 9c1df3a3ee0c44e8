/* I/O that runs on another NUMA node than its device's. */
#include <ais-stats/outside.h>
#include <stdlib.h>

#include "analysis/rules.h"

static bool is_on_mount(const struct survey *survey, const struct ais_sample *sample,
                        const void *suspect)
{
    const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, sample->file);

    return sample->op && file && file->mount == ((const struct suspect *)suspect)->mount;
}

struct mount_time {
    uint64_t all_ns;
    uint64_t remote_ns;
};

static void diagnose_mount(struct diagnosis *diagnosis, ais_id id, struct mount_time time)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_mount *mount = ais_profile_row(profile, AIS_MOUNTS, id);
    uint64_t all_ns = time.all_ns, remote_ns = time.remote_ns;

    if (remote_ns < all_ns / 4 || !diagnosis_matters(diagnosis, remote_ns))
        return;
    diagnosis_add_cost(
        diagnosis,
        (struct ais_finding){
            "remote-numa-io",
            profile_format(
                profile,
                "About %s of the I/O time on %s ran away from node %d, where its device is.",
                ais_percent(remote_ns, all_ns).text, mount->path, mount->numa_node),
            profile_format(profile,
                           "Run the readers under numactl --cpunodebind=%d --preferred=%d.",
                           mount->numa_node, mount->numa_node),
            mount->path, 0, remote_ns},
        remote_ns, is_on_mount, (struct suspect){.mount = id});
}

void diagnose_remote_io(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    ais_id mounts = ais_profile_count(profile, AIS_MOUNTS);
    struct mount_time *times = calloc((size_t)mounts + 1, sizeof(*times));

    if (!times) {
        profile_out_of_memory(profile);
        return;
    }
    for (ais_id row = ais_profile_count(profile, AIS_NODE_MOUNTS); row; row--) {
        const struct ais_node_mount *part = ais_profile_row(profile, AIS_NODE_MOUNTS, row);
        const struct ais_mount *mount = ais_profile_row(profile, AIS_MOUNTS, part->mount);

        if (!mount || mount->numa_node < 0)
            continue;
        count_add(&times[part->mount].all_ns, part->io_ns);
        if (part->node != mount->numa_node)
            count_add(&times[part->mount].remote_ns, part->io_ns);
    }
    for (ais_id id = mounts; id; id--)
        diagnose_mount(diagnosis, id, times[id]);
    free(times);
}
