/* Stand-ins until these are written. */
#include "format/formats.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define LATER(name)                                                                 \
    __attribute__((weak)) void name(struct output *output, const struct view *view) \
    {                                                                               \
        output_text(output, #name " is not written yet\n");                         \
    }
LATER(text_write)
LATER(json_write)

LATER(html_write)
__attribute__((weak)) enum ais_status ais_report_diff(const struct ais_profile *before,
                                                      const struct ais_profile *after, int fd,
                                                      const struct ais_report_options *options)
{
    return AIS_UNSUPPORTED;
}
