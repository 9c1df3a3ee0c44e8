/*
 * Metrics for Prometheus, from a target that is followed for ever. They are kept by labels that
 * outlive any one process, so counters never go backwards, and each label has a limit to its
 * values.
 */
#ifndef AIS_STATS_EXPORTER_H
#define AIS_STATS_EXPORTER_H

#include <ais-stats/target.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ais_exporter;

AIS_API enum ais_status ais_exporter_open(struct ais_exporter **exporter);
AIS_API void ais_exporter_close(struct ais_exporter *exporter);

/* Drains the target, always the same one, and adds what it has done since the last update. */
AIS_API enum ais_status ais_exporter_update(struct ais_exporter *exporter,
                                            struct ais_target *target);

/* As of the last update, in Prometheus' text format. */
AIS_API enum ais_status ais_exporter_write(const struct ais_exporter *exporter, int fd);

#ifdef __cplusplus
}
#endif
#endif
