/* Stand-ins until these are written. */
#include "profile/failure.h"
#include <ais-stats/report.h>
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
#define NOT_YET                                                          \
    {                                                                    \
        return fail(AIS_UNSUPPORTED, "%s is not written yet", __func__); \
    }
WEAK enum ais_status ais_profile_load(const char *path, struct ais_profile **profile) NOT_YET WEAK
    enum ais_status ais_profile_load_fd(int fd, struct ais_profile **profile) NOT_YET WEAK
    enum ais_status ais_profile_merge(ais_profile_source *source, void *context, size_t count,
                                      struct ais_profile **merged) NOT_YET WEAK enum ais_status
    ais_profile_window(const struct ais_profile *earlier, const struct ais_profile *later,
                       struct ais_profile **window) NOT_YET WEAK enum ais_status
    ais_report_diff(const struct ais_profile *before, const struct ais_profile *after, int fd,
                    const struct ais_report_options *options) NOT_YET
