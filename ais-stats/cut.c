#include "cut.h"

#include <ais-stats/log.h>

enum ais_status cut_as_asked(const struct options *options, struct ais_profile **profile)
{
    struct ais_cut_options stretch = {sizeof(stretch), options->from_ns, options->to_ns,
                                      options->phase};
    struct ais_profile *part;

    if (!*profile || !(stretch.from_ns || stretch.to_ns || stretch.phase))
        return AIS_OK;

    enum ais_status status = ais_profile_cut(*profile, &stretch, &part);

    if (status == AIS_OK) {
        ais_profile_free(*profile);
        *profile = part;
    }
    return status;
}
