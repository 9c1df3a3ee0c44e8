/* Every id that a rule can give its finding, so that a mistyped one can be refused. */
#include <ais-stats/profile.h>

const char *ais_finding_id(unsigned index)
{
    // clang-format off
    static const char *const ids[] = {
        "cold-mapping",
        "cpu-starved",
        "deadlock",
        "failed-lookups",
        "gil-contention",
        "gpu-direct-fallback",
        "gpu-idle-on-io",
        "gpu-remote-storage",
        "lock-contention",
        "many-small-files",
        "memory-growth",
        "misaligned-direct-io",
        "out-of-memory",
        "queue-depth-1",
        "random-access",
        "remote-numa-io",
        "repeated-reads",
        "repeated-stats",
        "slow-imports",
        "slow-peer",
        "small-io",
        "straggler",
        "stuck-call",
        "sync-per-write",
    };
    // clang-format on

    return index < sizeof(ids) / sizeof(*ids) ? ids[index] : NULL;
}
