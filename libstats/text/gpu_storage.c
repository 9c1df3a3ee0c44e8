/* Direct storage through hipFile and cuFile: by route, by size and by file. */
#include <ais-stats/gpu.h>

#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_ROUTES = 8,
    USUAL_SIZES = 6,
    USUAL_FILES = 4,
};

static const char *route_words(struct page *page, ais_id id)
{
    const struct ais_gpu_route *route = ais_profile_row(page->profile, AIS_GPU_ROUTES, id);
    const char *words =
        page_format(page, "%s %s, %s%s", route->library, ais_op_name(route->op),
                    ais_gpu_path_name(route->path), route->path == AIS_PATH_UNKNOWN ? " path" : "");

    return route->gpu ? page_format(page, "%s, %s", words, gpu_words(page, route->gpu)) : words;
}

static struct ais_words mean_latency(const struct ais_gpu_requests *requests)
{
    uint64_t succeeded = count_difference(requests->ops, requests->errors);

    return ais_duration(succeeded ? requests->time_ns / succeeded : AIS_UNKNOWN);
}

static void write_routes(struct page *page)
{
    static const struct heading headings[] = {
        {"bytes"}, {"requests"},         {"in flight"},           {"mean"},        {"p50"},
        {"p99"},   {"errors", OPTIONAL}, {"unaligned", OPTIONAL}, {"route", NAME}, {0},
    };
    struct table table = table_begin(page, headings);
    ais_id count = page_top(page, AIS_GPU_ROUTES, USUAL_ROUTES);

    for (ais_id place = 0; place < count; place++) {
        const struct ais_gpu_route *route = view_row(page->view, AIS_GPU_ROUTES, place);
        const struct ais_gpu_requests *requests = &route->requests;

        table_row(&table, ais_bytes(requests->bytes).text, ais_count(requests->ops).text,
                  page_format(page, "%s%s", route->estimated ? "~" : "",
                              ais_rate(requests->bytes, route->busy_ns).text),
                  mean_latency(requests).text,
                  ais_duration(ais_histogram_quantile(&route->latency_ns, 0.5)).text,
                  ais_duration(ais_histogram_quantile(&route->latency_ns, 0.99)).text,
                  ais_count(requests->errors).text, ais_count(requests->unaligned).text,
                  route_words(page, page->view->tables[AIS_GPU_ROUTES].ids[place]));
    }
    table_end(&table, "GPU direct storage",
              page_shown(page, count, view_count(page->view, AIS_GPU_ROUTES)));
}

static void write_registrations(struct page *page)
{
    if (view_count(page->view, AIS_GPU_LIBRARIES) && !view_count(page->view, AIS_GPU_ROUTES))
        page_heading(page, "GPU direct storage", NULL);
    for (ais_id place = 0; place < view_count(page->view, AIS_GPU_LIBRARIES); place++) {
        const struct ais_gpu_library *library = view_row(page->view, AIS_GPU_LIBRARIES, place);

        page_paragraph(page, DIM, 4,
                       "  %s: file handles registered %s, buffers %s (%s), fast path rejections %s",
                       library->name, ais_count(library->handles).text,
                       ais_count(library->buffers).text, ais_bytes(library->buffer_bytes).text,
                       ais_count(library->fastpath_rejections).text);
    }
}

static void write_sizes(struct page *page)
{
    static const struct heading headings[] = {
        {"size"},        {"bytes"}, {"requests"}, {"per request"}, {"mean"}, {"errors", OPTIONAL},
        {"route", NAME}, {0},
    };
    struct table table = table_begin(page, headings);
    ais_id count = page_top(page, AIS_GPU_SIZES, USUAL_SIZES);

    for (ais_id place = 0; place < count; place++) {
        const struct ais_gpu_size *size = view_row(page->view, AIS_GPU_SIZES, place);
        const struct ais_gpu_requests *requests = &size->requests;

        table_row(&table,
                  size->min_bytes ? page_format(page, "%s+", ais_bytes(size->min_bytes).text)
                                  : "<4 KiB",
                  ais_bytes(requests->bytes).text, ais_count(requests->ops).text,
                  ais_rate(requests->bytes, requests->time_ns).text, mean_latency(requests).text,
                  ais_count(requests->errors).text, route_words(page, size->route));
    }
    table_end(&table, "GPU direct storage by size",
              page_shown(page, count, view_count(page->view, AIS_GPU_SIZES)));
}

static void write_fallbacks(struct page *page)
{
    static const struct heading headings[] = {
        {"time"}, {"bytes"}, {"requests"}, {"op"}, {"likely cause"}, {"path", NAME}, {0},
    };
    struct table table = table_begin(page, headings);
    uint64_t all = 0;

    for (ais_id place = 0; place < view_count(page->view, AIS_GPU_FILES); place++) {
        const struct ais_gpu_file *part = view_row(page->view, AIS_GPU_FILES, place);
        const struct ais_gpu_route *route =
            ais_profile_row(page->profile, AIS_GPU_ROUTES, part->route);
        const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, part->file);

        if (route->path == AIS_PATH_FALLBACK && all++ < page_rows(page, USUAL_FILES))
            table_row(&table, ais_duration(part->requests.time_ns).text,
                      ais_bytes(part->requests.bytes).text, ais_count(part->requests.ops).text,
                      ais_op_name(route->op),
                      part->detail ? ais_gpu_detail_name(part->detail)
                                   : ais_gpu_cause_name(part->cause),
                      file ? file->path : "[other files]");
    }
    table_end(&table, "GPU direct storage fallbacks", page_shown(page, table.rows, all));
}

void write_gpu_storage(struct page *page)
{
    write_routes(page);
    write_registrations(page);
    write_sizes(page);
    write_fallbacks(page);
}
