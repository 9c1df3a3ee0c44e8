#include "base/failure.h"
#include "export/export.h"
#include "html/html.h"
#include "text/text.h"
#include "view/stack_size.h"

static enum ais_status write_diff(const struct view views[SIDES], int fd)
{
    static void (*const writers[AIS_FORMAT_RPROF + 1])(struct output *, const struct view *) = {
        [AIS_FORMAT_TEXT] = diff_write_text,
        [AIS_FORMAT_JSON] = diff_write_json,
        [AIS_FORMAT_HTML] = diff_write_html,
    };
    enum ais_format format = views->options.format;
    struct output output;

    if (!writers[format])
        return fail(AIS_UNSUPPORTED, "a diff can be written only as text, json or html");
    if (format == AIS_FORMAT_HTML &&
        (check_sample_stacks(&views[BEFORE]) || check_sample_stacks(&views[AFTER])))
        return fail(AIS_UNSUPPORTED, "the stacks are too large for a page; use text or json");

    enum ais_status status = output_open(&output, fd);
    if (status != AIS_OK)
        return status;
    writers[format](&output, views);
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
