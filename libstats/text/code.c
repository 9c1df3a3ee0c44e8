/* Which lines and functions took the time. */
#include <errno.h>
#include <stdlib.h>

#include "rprof/names.h"
#include "symbols/symbolizer.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_LINES = 6,
    USUAL_FUNCTIONS = 6,
    SHORTEST_RUN_NS = 10 * 1000 * 1000, /* with less, shares are noise */
};

static bool has_outside_view(const struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (process->outside && count_or_zero(process_cpu_ns(process)))
            return true;
    }
    return false;
}

/* What the time under a marker is, or "". */
static const char *marker_words(const struct page *page, const struct ais_function *function)
{
    if (!function || function->kind != AIS_FRAME_MARKER)
        return "";
    if (strcmp(function->name, MARKER_UNSAMPLED) == 0)
        return has_outside_view(page->profile) ? "not sampled" : "too brief to be sampled";
    if (strcmp(function->name, MARKER_KERNEL) == 0)
        return "in the kernel, not sampled";
    return strcmp(function->name, MARKER_LOADING) == 0 ? "starting programs" : "";
}

static const char *where_words(struct page *page, const struct ais_location *location,
                               const struct ais_function *function)
{
    if (location && location->line && *location->source)
        return page_format(page, "%s:%u", base_name(location->source), location->line);
    return base_name(function->module);
}

const char *site_words(struct page *page, ais_id id)
{
    const struct ais_location *location = ais_profile_row(page->profile, AIS_LOCATIONS, id);
    const struct ais_function *function = location_function(page->profile, id);

    if (!function)
        return "[no stack]";

    const char *where = where_words(page, location, function);

    if (!*where || (!location->line && strstr(function->name, where)))
        return function->name;
    return page_format(page, "%s (%s)", function->name, where);
}

const char *subject_words(struct page *page, const struct activity *activity)
{
    const struct ais_location *site = ais_profile_row(page->profile, AIS_LOCATIONS, activity->site);
    const struct ais_function *function =
        ais_profile_row(page->profile, AIS_FUNCTIONS, activity->function);
    const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, activity->file);
    const char *path = file ? file->path : page->survey.folders[activity->folder].path;
    const char *part =
        activity->leading_ns >= activity->time_ns / 10 * 9
            ? ""
            : page_format(page, " (%s)", ais_percent(activity->leading_ns, activity->time_ns).text);

    if (activity->op)
        return *path ? page_format(page, "%s %s%s", ais_op_name(activity->op), path, part)
                     : ais_op_name(activity->op);
    if (!function || (site && site->function == activity->function))
        return marker_words(page, function);
    return page_format(page, "calls %s%s", function->name, part);
}

static bool is_negligible(const struct page *page, uint64_t time_ns, uint64_t whole_ns)
{
    return !page->view->options.top && time_ns < whole_ns / 100;
}

static bool is_not_pipe(const struct survey *survey, const struct ais_sample *sample,
                        const void *context)
{
    const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, sample->file);

    (void)context;
    return !sample->op || !file || file->kind != AIS_KIND_PIPE || file->path[0] == '/';
}

/* While a job's processes are at work, a wait on a pipe is a wait for one of the others. */
static bool pipes_are_idleness(const struct page *page)
{
    return ais_profile_count(page->profile, AIS_PROCESSES) > 1 &&
           count_sum(page->survey.busy_ns, page->survey.import_ns) > page->totals->elapsed_ns / 4 &&
           count_sum(page->totals->kind_read[AIS_KIND_PIPE].ops,
                     page->totals->kind_write[AIS_KIND_PIPE].ops);
}

static const char *lines_note(struct page *page, bool without_pipes, uint64_t whole_ns)
{
    uint64_t import_ns = page->survey.import_ns;
    const char *imports = import_ns > whole_ns / 100 ? page_format(page, "%s of Python imports",
                                                                   ais_duration(import_ns).text)
                                                     : "";

    return page_format(page, "sampled%s%s%s%s", without_pipes || *imports ? "; leaves out " : "",
                       without_pipes ? "waits on pipes" : "",
                       without_pipes && *imports ? ", and " : "", imports);
}

/* Without source lines, the time that a function computes by itself is in their own table. */
static bool adds_to_functions(const struct page *page, const struct activity *line)
{
    const struct ais_location *site = ais_profile_row(page->profile, AIS_LOCATIONS, line->site);

    return page->view->options.top || line->op ||
           (site && (site->line || site->function != line->function));
}

static void add_line(struct table *table, const struct activity *line, uint64_t whole_ns)
{
    struct page *page = table->page;
    const char *subject = subject_words(page, line);

    table_row(table, ais_percent(line->time_ns, whole_ns).text, ais_duration(line->time_ns).text,
              site_words(page, line->site),
              line->op ? subject : page_format(page, "CPU%s%s", *subject ? ", " : "", subject));
}

void write_lines(struct page *page)
{
    static const struct heading headings[] = {
        {"share"}, {"time"}, {"line", NAME}, {"spent on", NAME}, {0}};
    bool without_pipes = pipes_are_idleness(page);
    struct activity *lines =
        survey_activities(&page->survey, without_pipes ? is_not_pipe : NULL, NULL);
    struct table table = table_begin(page, headings);
    uint64_t whole_ns = 0;
    unsigned shown = 0;
    bool is_news = false;

    if (!lines) {
        output_fail(page->output, ENOMEM);
        return;
    }
    for (const struct activity *line = lines; line->time_ns; line++)
        count_add(&whole_ns, line->time_ns);
    while (lines[shown].time_ns && shown < page_rows(page, USUAL_LINES) &&
           !is_negligible(page, lines[shown].time_ns, whole_ns))
        is_news |= adds_to_functions(page, &lines[shown++]);
    for (unsigned i = 0; i < shown && is_news && whole_ns >= SHORTEST_RUN_NS; i++)
        add_line(&table, &lines[i], whole_ns);
    free(lines);
    table_end(&table, "Time by line of code", lines_note(page, without_pipes, whole_ns));
}

static int most_cpu_first(const void *left, const void *right)
{
    const struct ais_function *a = *(const struct ais_function *const *)left;
    const struct ais_function *b = *(const struct ais_function *const *)right;

    if (a->self_cpu_ns != b->self_cpu_ns)
        return a->self_cpu_ns > b->self_cpu_ns ? -1 : 1;
    return a->total_cpu_ns != b->total_cpu_ns ? (a->total_cpu_ns > b->total_cpu_ns ? -1 : 1)
                                              : strcmp(a->name, b->name);
}

static bool is_entry_point(const struct ais_function *function)
{
    return starts_with(function->name, "__libc_start_") ||
           strcmp(function->name, "start_thread") == 0;
}

/* By function: the sample in which it computed longest. NULL if memory ran out. */
static ais_id *heaviest_samples(const struct ais_profile *profile)
{
    ais_id *heaviest =
        calloc((size_t)ais_profile_count(profile, AIS_FUNCTIONS) + 1, sizeof(ais_id));

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); heaviest && id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, sample->stack);
        const struct ais_location *leaf =
            ais_profile_row(profile, AIS_LOCATIONS, frame ? frame->location : 0);
        ais_id *best = &heaviest[leaf ? leaf->function : 0];
        const struct ais_sample *rival = ais_profile_row(profile, AIS_SAMPLES, *best);

        if (!rival || sample->cpu_ns > rival->cpu_ns)
            *best = id;
    }
    return heaviest;
}

/* For stripped code: the nearest caller that has a name, on the stack where it spent most time. */
static const char *named_caller(const struct ais_profile *profile, ais_id sample)
{
    const struct ais_sample *heaviest = ais_profile_row(profile, AIS_SAMPLES, sample);

    for (ais_id stack = heaviest ? heaviest->stack : 0; stack;) {
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);
        const struct ais_function *caller = frame_function(profile, stack);

        if (caller && !function_is_nameless(caller))
            return is_entry_point(caller) ? NULL : caller->name;
        stack = frame->caller;
    }
    return NULL;
}

static const char *place_words(struct page *page, const struct ais_function *function,
                               const ais_id *heaviest)
{
    if (*marker_words(page, function))
        return marker_words(page, function);

    const struct ais_location *hottest =
        ais_profile_row(page->profile, AIS_LOCATIONS, function->hottest);
    const char *caller = hottest && function_is_nameless(function)
                             ? named_caller(page->profile, heaviest[hottest->function])
                             : NULL;

    if (caller)
        return page_format(page, "called under %s", caller);
    return where_words(page, hottest, function);
}

static const char *sampling_words(struct page *page)
{
    const struct ais_totals *totals = page->totals;

    if (totals->samples < 2 || !totals->sampled_cpu_ns)
        return "share of CPU time, from 1 sample";
    return page_format(page, "share of CPU time, from %s samples, one every %s",
                       ais_count(totals->samples).text,
                       ais_duration(totals->sampled_cpu_ns / totals->samples).text);
}

void write_functions(struct page *page)
{
    static const struct heading headings[] = {
        {"self"},           {"with callees"}, {"I/O time", OPTIONAL},
        {"function", NAME}, {"where", NAME},  {0}};
    ais_id count = view_count(page->view, AIS_FUNCTIONS);
    const void **rows = calloc((size_t)count + 1, sizeof(*rows));
    ais_id *heaviest = rows ? heaviest_samples(page->profile) : NULL;
    struct table table = table_begin(page, headings);
    uint64_t whole_ns = 0;

    if (!heaviest) {
        free(rows);
        output_fail(page->output, ENOMEM);
        return;
    }
    for (ais_id place = 0; place < count; place++) {
        const struct ais_function *function = view_row(page->view, AIS_FUNCTIONS, place);

        count_add(&whole_ns, function->self_cpu_ns);
        rows[place] = function;
    }
    if (page->view->options.sort != AIS_SORT_NAME)
        qsort(rows, count, sizeof(*rows), most_cpu_first);
    for (ais_id place = 0; place < count && table.rows < page_rows(page, USUAL_FUNCTIONS);
         place++) {
        const struct ais_function *function = rows[place];

        if (!page->totals->samples || !function->total_cpu_ns ||
            is_negligible(page, function->self_cpu_ns, whole_ns))
            continue;

        table_row(&table, ais_percent(function->self_cpu_ns, whole_ns).text,
                  ais_percent(function->total_cpu_ns, whole_ns).text,
                  ais_duration(function->total_io_ns).text, function->name,
                  place_words(page, function, heaviest));
    }
    free(heaviest);
    free(rows);
    table_end(&table, "Functions", sampling_words(page));
}
