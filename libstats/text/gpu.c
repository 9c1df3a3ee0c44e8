/* GPUs, their kernels, their hottest lines and their copies. */
#include <ais-stats/gpu.h>
#include <stdlib.h>

#include "base/array.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_GPUS = 8,
    USUAL_KERNELS = 6,
    USUAL_LINES = 5,
    USUAL_COPIES = 4,
    TRIFLING_BYTES = 16 << 20,
};

/* The busy time of a GPU's processes, and their time from first to last work. */
struct activity_span {
    uint64_t busy_ns;
    uint64_t span_ns;
    bool estimated;
    bool used;
};

/* HIP takes a little memory on every GPU, whether the program uses it or not. */
static bool is_notable(const struct ais_gpu_use *use)
{
    return use->first_ns != AIS_UNKNOWN || use->peak_memory_bytes > TRIFLING_BYTES;
}

static struct activity_span span_of(const struct page *page, ais_id gpu)
{
    struct activity_span span = {0};

    for (ais_id id = ais_profile_count(page->profile, AIS_GPU_USES); id; id--) {
        const struct ais_gpu_use *use = ais_profile_row(page->profile, AIS_GPU_USES, id);

        if (use->gpu != gpu)
            continue;
        count_add(&span.busy_ns, use->busy_ns);
        count_add(&span.span_ns, count_difference(use->last_ns, use->first_ns));
        span.estimated |= use->estimated;
        span.used |= is_notable(use);
    }
    return span;
}

static bool several_are_used(const struct page *page)
{
    ais_id seen = 0;

    for (ais_id id = ais_profile_count(page->profile, AIS_GPU_USES); id; id--) {
        const struct ais_gpu_use *use = ais_profile_row(page->profile, AIS_GPU_USES, id);

        if (!is_notable(use))
            continue;
        if (seen && use->gpu != seen)
            return true;
        seen = use->gpu;
    }
    return false;
}

const char *gpu_words(struct page *page, ais_id id)
{
    const struct ais_gpu *gpu = ais_profile_row(page->profile, AIS_GPUS, id);
    const struct ais_gpu *first = ais_profile_row(page->profile, AIS_GPUS, 1);
    const struct ais_gpu *last =
        ais_profile_row(page->profile, AIS_GPUS, ais_profile_count(page->profile, AIS_GPUS));

    if (!gpu)
        return "?";
    return first->host == last->host ? gpu->pci_address
                                     : page_format(page, "%s %s", gpu->host, gpu->pci_address);
}

static void write_devices(struct page *page)
{
    static const struct heading headings[] = {
        {"busy"},
        {"of its span"},
        {"dispatches"},
        {"peak memory"},
        {"samples", OPTIONAL},
        {"node", OPTIONAL},
        {"device", NAME},
        {0},
    };
    struct table table = table_begin(page, headings);
    const char *sampling = NULL;
    uint64_t used = 0;

    for (ais_id id = 1; id <= ais_profile_count(page->profile, AIS_GPUS); id++) {
        const struct ais_gpu *gpu = ais_profile_row(page->profile, AIS_GPUS, id);
        struct activity_span span = span_of(page, id);

        if (!span.used || used++ >= page_rows(page, USUAL_GPUS))
            continue;
        sampling = *gpu->sampling ? gpu->sampling : sampling;
        table_row(
            &table,
            page_format(page, "%s%s", span.estimated ? "~" : "", ais_duration(span.busy_ns).text),
            span.span_ns && span.busy_ns <= span.span_ns
                ? page_format(page, "%s", ais_percent(span.busy_ns, span.span_ns).text)
                : "",
            ais_count(gpu->dispatches).text, ais_bytes(gpu->peak_memory_bytes).text,
            ais_count(gpu->samples).text,
            gpu->numa_node < 0 ? "" : page_format(page, "#%d", gpu->numa_node),
            page_format(page, "%s %s (%s)", gpu_words(page, id), gpu->name, gpu->architecture));
    }

    const char *shown = page_shown(page, table.rows, used);

    table_end(&table, "GPUs", shown ? shown : sampling);
}

static void write_kernels(struct page *page, bool several)
{
    static const struct heading headings[] = {
        {"time"},          {"share"},        {"dispatches"},
        {"mean"},          {"longest"},      {"samples", OPTIONAL},
        {"GPU", OPTIONAL}, {"kernel", NAME}, {0},
    };
    struct table table = table_begin(page, headings);
    ais_id count = page_top(page, AIS_GPU_KERNELS, USUAL_KERNELS);

    for (ais_id place = 0; place < count; place++) {
        const struct ais_gpu_kernel *kernel = view_row(page->view, AIS_GPU_KERNELS, place);
        const struct ais_gpu *gpu = ais_profile_row(page->profile, AIS_GPUS, kernel->gpu);
        uint64_t unknown = kernel->timed ? 0 : AIS_UNKNOWN;

        table_row(&table,
                  page_format(page, "%s%s",
                              kernel->timed && kernel->timed < kernel->dispatches ? ">" : "",
                              ais_duration(kernel->time_ns | unknown).text),
                  unknown
                      ? "?"
                      : page_format(page, "%s", ais_percent(kernel->time_ns, gpu->kernel_ns).text),
                  ais_count(kernel->dispatches).text,
                  ais_duration(unknown ? unknown : kernel->time_ns / kernel->timed).text,
                  ais_duration(kernel->longest_ns | unknown).text, ais_count(kernel->samples).text,
                  several ? gpu_words(page, kernel->gpu) : "", kernel->name);
    }
    table_end(&table, "GPU kernels",
              page_shown(page, count, view_count(page->view, AIS_GPU_KERNELS)));
}

static int most_samples_first(const void *left, const void *right)
{
    const struct ais_gpu_line *a = left, *b = right;

    return compare_numbers(b->samples, a->samples);
}

static void write_hot_lines(struct page *page, bool several)
{
    static const struct heading headings[] = {
        {"samples"}, {"share"}, {"GPU", OPTIONAL}, {"line", NAME}, {"kernel", NAME | OPTIONAL}, {0},
    };
    struct table table = table_begin(page, headings);
    ais_id all = view_count(page->view, AIS_GPU_LINES);
    struct ais_gpu_line *lines = all ? calloc(all, sizeof(*lines)) : NULL;

    if (!lines)
        return;
    for (ais_id place = 0; place < all; place++)
        lines[place] = *(const struct ais_gpu_line *)view_row(page->view, AIS_GPU_LINES, place);
    qsort(lines, all, sizeof(*lines), most_samples_first);
    for (ais_id place = 0; place < page_top(page, AIS_GPU_LINES, USUAL_LINES); place++) {
        const struct ais_gpu_line *line = &lines[place];
        const struct ais_gpu_kernel *kernel =
            ais_profile_row(page->profile, AIS_GPU_KERNELS, line->kernel);
        const struct ais_gpu *gpu = ais_profile_row(page->profile, AIS_GPUS, kernel->gpu);
        const struct ais_location *location =
            ais_profile_row(page->profile, AIS_LOCATIONS, line->location);

        table_row(&table, ais_count(line->samples).text,
                  ais_percent(line->samples, gpu->samples).text,
                  several ? gpu_words(page, kernel->gpu) : "", site_words(page, line->location),
                  location->inlined ? kernel->name : "");
    }
    free(lines);
    table_end(&table, "GPU lines", page_shown(page, table.rows, all));
}

static void write_copies(struct page *page, bool several)
{
    static const struct heading headings[] = {
        {"time"},          {"copied"},          {"copies"}, {"while copying"},
        {"GPU", OPTIONAL}, {"direction", NAME}, {0},
    };
    struct table table = table_begin(page, headings);
    ais_id count = page_top(page, AIS_GPU_COPIES, USUAL_COPIES);

    for (ais_id place = 0; place < count; place++) {
        const struct ais_gpu_copies *copies = view_row(page->view, AIS_GPU_COPIES, place);

        table_row(
            &table,
            page_format(page, "%s%s", copies->timed && copies->timed < copies->copies ? ">" : "",
                        ais_duration(copies->timed ? copies->time_ns : AIS_UNKNOWN).text),
            ais_bytes(copies->bytes).text, ais_count(copies->copies).text,
            ais_rate(copies->timed_bytes, copies->time_ns).text,
            several ? gpu_words(page, copies->gpu) : "", ais_gpu_direction_name(copies->direction));
    }
    table_end(&table, "GPU copies",
              page_shown(page, count, view_count(page->view, AIS_GPU_COPIES)));
}

void write_gpus(struct page *page)
{
    bool several = several_are_used(page);

    write_devices(page);
    write_kernels(page, several);
    write_hot_lines(page, several);
    write_copies(page, several);
}
