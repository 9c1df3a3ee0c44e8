#include "hipfile-stats.h"

#include <stdlib.h>

#include <ais-stats/report.h>

#include "proc/proc.h"
#include "target/target.h"

#define PATIENCE (2 * SECOND)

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

hipFileStatsError_t hipFileStatsConnectToTargetProcess(hipFileStatsContext_t *context)
{
    if (!context)
        return hipFileStatsInvalidArgument;
    struct ais_target *target = context->target;
    uint64_t deadline = now_on(CLOCK_MONOTONIC) + PATIENCE;
    for (bool ended = false; target && !target->root->sources;) {
        if (ended || now_on(CLOCK_MONOTONIC) > deadline)
            break;
        target_locate(target, target->root);
        ended = ais_target_wait(target, 2) == AIS_OK;
    }
    context->connected = target && target->root->sources;
    return context->connected ? hipFileStatsSuccess : hipFileStatsTargetProcessNotAccessible;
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
