#include "hipfile-stats.h"

#include <stdlib.h>
#include <unistd.h>

#include <ais-stats/report.h>

#include "proc/proc.h"
#include "target/target.h"

#define STARTING_TIME (2 * SECOND)

enum {
    LONGEST_PAUSE_MS = 50,
};

struct hipFileStatsContext {
    struct ais_target *target; /* NULL if the process exists but cannot be read */
    bool connected;
};

hipFileStatsError_t hipFileStatsCreateContext(hipFileStatsContext_t **context, int targetPid)
{
    struct ais_target *target = NULL;

    if (context)
        *context = NULL;
    if (!context || targetPid <= 0)
        return hipFileStatsInvalidArgument;
    if (target_attach(targetPid, NULL, &target) == AIS_NOT_FOUND)
        return hipFileStatsTargetProcessNotFound;
    *context = calloc(1, sizeof(**context));
    if (!*context) {
        ais_target_close(target);
        return hipFileStatsTargetProcessNotAccessible;
    }
    (*context)->target = target;
    if (target)
        ais_target_poll(target); /* from here on, even a brief process leaves us its segment */
    return hipFileStatsSuccess;
}

void hipFileStatsCloseContext(hipFileStatsContext_t *context)
{
    if (context)
        ais_target_close(context->target);
    free(context);
}

/* A process that someone else started long ago may never end, so it is not waited for. */
static bool may_yet_get_agent(const struct member *root)
{
    struct proc_stat stat;

    return !root->files && proc_stat(root->pid, &stat) &&
           (stat.ppid == getpid() || proc_age_ns(&stat) < STARTING_TIME);
}

hipFileStatsError_t hipFileStatsConnectToTargetProcess(hipFileStatsContext_t *context)
{
    if (!context)
        return hipFileStatsInvalidArgument;
    struct ais_target *target = context->target;
    if (!target)
        return hipFileStatsTargetProcessNotAccessible;
    for (int pause_ms = 1; may_yet_get_agent(target->root);
         pause_ms += pause_ms < LONGEST_PAUSE_MS) {
        target_locate(target, target->root);
        member_observe(target->root); /* a brief program's command is there only while it runs */
        if (ais_target_wait(target, pause_ms) == AIS_OK)
            break;
    }
    if (!target->root->files && target->root->state == AIS_RUNNING)
        member_look_from_outside(target, target->root);
    context->connected = true;
    return hipFileStatsSuccess;
}

hipFileStatsError_t hipFileStatsPollTargetProcess(const hipFileStatsContext_t *context, bool block)
{
    if (!context)
        return hipFileStatsInvalidArgument;
    return context->target && ais_target_wait(context->target, block ? -1 : 0) == AIS_OK
               ? hipFileStatsSuccess
               : hipFileStatsTargetProcessNotAccessible;
}

hipFileStatsError_t hipFileStatsGenerateReport(const hipFileStatsContext_t *context, int fd)
{
    struct ais_report_options options = {.size = sizeof(options)};
    struct ais_profile *profile;

    if (!context || fd < 0)
        return hipFileStatsInvalidArgument;
    if (!context->connected || ais_target_snapshot(context->target, &profile) != AIS_OK)
        return hipFileStatsReportGenerationFailed;
    enum ais_status status = ais_report_write(profile, fd, &options);
    ais_profile_free(profile);
    return status == AIS_OK ? hipFileStatsSuccess : hipFileStatsReportGenerationFailed;
}
