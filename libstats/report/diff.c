#include "base/failure.h"
#include "export/export.h"
#include "text/text.h"

static enum ais_status write_diff(const struct view views[SIDES], int fd)
{
    enum ais_format format = views->options.format;
    struct output output;

    if (format != AIS_FORMAT_TEXT && format != AIS_FORMAT_JSON)
        return fail(AIS_UNSUPPORTED, "a diff can be written only as text or json");

    enum ais_status status = output_open(&output, fd);
    if (status != AIS_OK)
        return status;
    (format == AIS_FORMAT_TEXT ? diff_write_text : diff_write_json)(&output, views);
    return output_close(&output);
}

enum ais_status ais_report_diff(const struct ais_profile *before, const struct ais_profile *after,
                                int fd, const struct ais_report_options *options)
{
    struct view views[SIDES];
    enum ais_status status = view_open(&views[BEFORE], before, options);

    if (status != AIS_OK)
        return status;
    status = view_open(&views[AFTER], after, options);
    if (status == AIS_OK) {
        status = write_diff(views, fd);
        view_close(&views[AFTER]);
    }
    view_close(&views[BEFORE]);
    return status;
}
