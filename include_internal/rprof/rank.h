/* Finding a process's rank in its environment. Shared by the agent and the reader. */
#pragma once

#include <stdint.h>

/*
 * A process inherits the variables of every launcher around it. These go from the launchers that
 * are usually outermost to the innermost, and the highest that is set counts.
 */
enum rprof_rank_source {
    RPROF_NO_RANK,
    RPROF_SLURM,     /* also set in a batch script, and for the daemons of mpirun */
    RPROF_BARE_RANK, /* without LOCAL_RANK it may number nodes, or mean something else */
    RPROF_FLUX,
    RPROF_PALS,
    RPROF_PMI,
    RPROF_PMIX,
    RPROF_OPEN_MPI,
    RPROF_TORCHRUN,
};

struct rprof_rank {
    uint32_t source; /* enum rprof_rank_source */
    uint32_t number;
};

/* The number in `entry`, if that is `name`, an equals sign and digits; else -1. */
static inline int32_t rprof_numbered_variable(const char *entry, const char *name)
{
    int64_t number = 0;

    for (; *name; name++, entry++)
        if (*entry != *name)
            return -1;
    if (*entry++ != '=' || !*entry)
        return -1;
    for (; *entry >= '0' && *entry <= '9' && number <= INT32_MAX; entry++)
        number = number * 10 + (*entry - '0');
    return *entry || number > INT32_MAX ? -1 : (int32_t)number;
}

static inline struct rprof_rank rprof_rank_in(char *const environment[])
{
    static const char names[][24] = {
        [RPROF_SLURM] = "SLURM_PROCID",
        [RPROF_BARE_RANK] = "RANK",
        [RPROF_FLUX] = "FLUX_TASK_RANK",
        [RPROF_PALS] = "PALS_RANKID",
        [RPROF_PMI] = "PMI_RANK",
        [RPROF_PMIX] = "PMIX_RANK",
        [RPROF_OPEN_MPI] = "OMPI_COMM_WORLD_RANK",
        [RPROF_TORCHRUN] = "LOCAL_RANK",
    };
    int32_t numbers[RPROF_TORCHRUN + 1];

    for (unsigned source = RPROF_SLURM; source <= RPROF_TORCHRUN; source++) {
        numbers[source] = -1;
        for (char *const *entry = environment; entry && *entry && numbers[source] < 0; entry++)
            numbers[source] = rprof_numbered_variable(*entry, names[source]);
    }
    /* LOCAL_RANK starts anew on each node, and only vouches for RANK. */
    if (numbers[RPROF_TORCHRUN] >= 0)
        numbers[RPROF_TORCHRUN] = numbers[RPROF_BARE_RANK];
    for (unsigned source = RPROF_TORCHRUN; source != RPROF_NO_RANK; source--)
        if (numbers[source] >= 0)
            return (struct rprof_rank){source, (uint32_t)numbers[source]};
    return (struct rprof_rank){RPROF_NO_RANK};
}

/* As a profile has it: -1 for none. */
static inline int32_t rprof_rank_number(struct rprof_rank rank)
{
    return rank.source && rank.number <= INT32_MAX ? (int32_t)rank.number : -1;
}
