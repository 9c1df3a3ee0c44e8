/* The table of formats. */
#include "export/export.h"

#include "base/failure.h"
#include "html/html.h"
#include "text/text.h"

#include <strings.h>

static const struct format {
    const char *name;
    void (*write)(struct output *output, const struct view *view);
    const char *extensions[4];
} formats[] = {
    [AIS_FORMAT_TEXT] = {"text", text_write, {".txt", ".text"}},
    [AIS_FORMAT_JSON] = {"json", json_write, {".json"}},
    [AIS_FORMAT_CSV] = {"csv", csv_write, {".csv"}},
    [AIS_FORMAT_HTML] = {"html", html_write, {".html", ".htm"}},
    [AIS_FORMAT_FOLDED] = {"folded", folded_write, {".folded", ".collapsed"}},
    [AIS_FORMAT_PPROF] = {"pprof", pprof_write, {".pprof", ".pb.gz"}},
    [AIS_FORMAT_TRACE] = {"trace", trace_write, {".trace", ".trace.json"}},
    [AIS_FORMAT_PROMETHEUS] = {"prometheus", prometheus_write, {".prom", ".prometheus"}},
    [AIS_FORMAT_RPROF] = {"rprof", rprof_write, {".rprof"}},
};

enum {
    FORMATS = sizeof formats / sizeof *formats
};

enum ais_status ais_format_named(const char *name, enum ais_format *format)
{
    for (unsigned i = 0; i < FORMATS; i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            *format = i;
            return AIS_OK;
        }
    }
    return fail(AIS_NOT_FOUND,
                "there is no format '%s'; use text, json, csv, html, folded, pprof, trace, "
                "prometheus or rprof",
                name);
}

enum ais_status ais_format_of_path(const char *path, enum ais_format *format)
{
    size_t length = strlen(path);
    size_t longest = 0;

    for (unsigned i = 0; i < FORMATS; i++) {
        for (const char *const *extension = formats[i].extensions; *extension; extension++) {
            size_t ending = strlen(*extension);

            if (ending > longest && ending <= length &&
                strcasecmp(path + length - ending, *extension) == 0) {
                longest = ending;
                *format = i;
            }
        }
    }
    return longest ? AIS_OK : fail(AIS_NOT_FOUND, "the extension of %s names no format", path);
}

enum ais_status ais_report_write(const struct ais_profile *profile, int fd,
                                 const struct ais_report_options *options)
{
    struct view view;
    struct output output;
    enum ais_status status = view_open(&view, profile, options);

    if (status != AIS_OK)
        return status;
    status = output_open(&output, fd);
    if (status == AIS_OK) {
        formats[view.options.format].write(&output, &view);
        status = output_close(&output);
    }
    view_close(&view);
    return status;
}
