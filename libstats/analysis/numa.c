/* I/O that runs on another NUMA node than its device's. */
#include <ais-stats/outside.h>

#include "analysis/rules.h"

static bool is_on_mount(const struct survey *survey, const struct ais_sample *sample,
                        const void *mount)
{
    const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, sample->file);

    return sample->op && file && file->mount == *(const ais_id *)mount;
}

static void diagnose_mount(struct diagnosis *diagnosis, ais_id id, const struct ais_mount *mount)
{
    struct ais_profile *profile = diagnosis->profile;
    uint64_t all_ns = 0, remote_ns = 0;

    for (ais_id row = ais_profile_count(profile, AIS_NODE_MOUNTS); row; row--) {
        const struct ais_node_mount *part = ais_profile_row(profile, AIS_NODE_MOUNTS, row);

        if (part->mount != id)
            continue;
        count_add(&all_ns, part->io_ns);
        if (part->node != mount->numa_node)
            count_add(&remote_ns, part->io_ns);
    }
    if (remote_ns < all_ns / 4 || !diagnosis_matters(diagnosis, remote_ns))
        return;
    diagnosis_add(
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
            mount->path, diagnosis_site(diagnosis, is_on_mount, &id), remote_ns});
}

void diagnose_remote_io(struct diagnosis *diagnosis)
{
    for (ais_id id = ais_profile_count(diagnosis->profile, AIS_MOUNTS); id; id--) {
        const struct ais_mount *mount = ais_profile_row(diagnosis->profile, AIS_MOUNTS, id);

        if (mount->numa_node >= 0)
            diagnose_mount(diagnosis, id, mount);
    }
}
