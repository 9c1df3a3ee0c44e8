/* hipFile's statistics calls, on top of libais-stats. Link with -lais-stats. */
#ifndef HIPFILE_STATS_H
#define HIPFILE_STATS_H

#include <stdbool.h>

#define HIPFILE_STATS_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hipFileStatsContext hipFileStatsContext_t;

typedef enum hipFileStatsError {
    hipFileStatsSuccess = 0,
    hipFileStatsInvalidArgument,
    hipFileStatsTargetProcessNotFound,
    hipFileStatsTargetProcessNotAccessible,
    hipFileStatsReportGenerationFailed
} hipFileStatsError_t;

/* The pid must be above 0, and its process must exist or have left a segment. */
HIPFILE_STATS_API hipFileStatsError_t hipFileStatsCreateContext(hipFileStatsContext_t **context,
                                                                int targetPid);

/* NULL is fine. */
HIPFILE_STATS_API void hipFileStatsCloseContext(hipFileStatsContext_t *context);

/*
 * Waits for the agent to start in the target: in the caller's child until that ends, in another
 * process until that is two seconds old. Without an agent, the target is seen from outside.
 */
HIPFILE_STATS_API hipFileStatsError_t
hipFileStatsConnectToTargetProcess(hipFileStatsContext_t *context);

/* Succeeds once the target has ended, which `block` waits for. */
HIPFILE_STATS_API hipFileStatsError_t
hipFileStatsPollTargetProcess(const hipFileStatsContext_t *context, bool block);

/* Writes the text report on a connected target, whether it runs or has ended. */
HIPFILE_STATS_API hipFileStatsError_t
hipFileStatsGenerateReport(const hipFileStatsContext_t *context, int fd);

#ifdef __cplusplus
}
#endif
#endif
