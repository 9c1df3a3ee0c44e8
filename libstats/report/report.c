/* The table of formats. */
#include "export/export.h"

#include "base/failure.h"
#include "html/html.h"
#include "text/text.h"
#include "view/stack_size.h"

#include <errno.h>
#include <strings.h>

static const struct format {
    const char *name;
    void (*write)(struct output *output, const struct view *view);
    const char *extensions[4];
    bool spells_samples; /* the whole stack of each */
    bool spells_calls;
} formats[] = {
    [AIS_FORMAT_TEXT] = {"text", text_write, {".txt", ".text"}},
    [AIS_FORMAT_JSON] = {"json", json_write, {".json"}, .spells_calls = true},
    [AIS_FORMAT_CSV] = {"csv", csv_write, {".csv"}},
    [AIS_FORMAT_HTML] = {"html", html_write, {".html", ".htm"}, true, true},
    [AIS_FORMAT_FOLDED] = {"folded", folded_write, {".folded", ".collapsed"}, true},
    [AIS_FORMAT_PPROF] = {"pprof", pprof_write, {".pprof", ".pb.gz"}, true},
    [AIS_FORMAT_TRACE] = {"trace", trace_write, {".trace", ".trace.json"}, .spells_calls = true},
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

static enum ais_status write_view(const struct format *format, struct output *output,
                                  const struct view *view)
{
    output_fail(output, format->spells_samples ? check_sample_stacks(view) : 0);
    output_fail(output, format->spells_calls ? check_call_stacks(view) : 0);
    if (!output->error)
        format->write(output, view);

    bool is_too_large = output->error == E2BIG;
    enum ais_status status = output_close(output);

    if (!is_too_large)
        return status;
    return fail(AIS_UNSUPPORTED,
                "as %s, the stacks are past the limit of %d MiB and %d KiB for each; use text, csv "
                "or rprof",
                format->name, SPELLED_FREELY_BYTES >> 20, SPELLED_BYTES_PER_STACK >> 10);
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
    if (status == AIS_OK)
        status = write_view(&formats[view.options.format], &output, &view);
    view_close(&view);
    return status;
}
