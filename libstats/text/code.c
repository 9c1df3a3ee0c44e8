/* Which lines and functions took the time. */
#include <errno.h>
#include <stdlib.h>

#include <ais-stats/waits.h>

#include "base/array.h"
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
    struct buffer text = {0};

    location_add_words(&text, page->profile, id);

    const char *words = page_format(page, "%s", buffer_text(&text));

    if (!buffer_free(&text))
        output_fail(page->output, ENOMEM);
    return words;
}

/* The library's function behind a call or a wait. */
static const char *through_words(struct page *page, const struct activity *activity)
{
    const char *name = library_function_name(page->profile, activity->callee);

    return strstr(activity->object, name) ? "" : page_format(page, ", in %s", name);
}

/* An extension module is known by its Python package. */
static const char *library_words(struct page *page, const char *module)
{
    static const char folder[] = "-packages/";
    const char *packages = strstr(module, folder);
    const char *name = packages ? packages + strlen(folder) : base_name(module);

    return page_format(page, "in %.*s", (int)strcspn(name, packages ? "/." : ""), name);
}

/* What a line's time went to: "read /data/shard-7.tar", "calls inflate (41%)", "sleep", or "". */
static const char *subject_words(struct page *page, const struct activity *activity)
{
    const struct ais_location *site = ais_profile_row(page->profile, AIS_LOCATIONS, activity->site);
    const struct ais_function *function =
        ais_profile_row(page->profile, AIS_FUNCTIONS, activity->function);
    const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, activity->file);
    const char *path = *activity->object ? activity->object
                       : file            ? file->path
                                         : page->survey.folders[activity->folder].path;
    const char *part =
        activity->leading_ns >= activity->time_ns / 10 * 9
            ? ""
            : page_format(page, " (%s)", ais_percent(activity->leading_ns, activity->time_ns).text);

    const char *verb = activity->op ? ais_op_name(activity->op) : cause_words(activity->cause);

    if (activity->cause == AIS_TIME_GIL)
        return verb;
    if (activity->op || activity->cause)
        return *path ? page_format(page, "%s%s %s%s%s", verb, activity->op ? "" : ":", path, part,
                                   through_words(page, activity))
                     : page_format(page, "%s%s", verb, through_words(page, activity));
    if (!function || (site && site->function == activity->function))
        return marker_words(page, function);
    if (!function_is_nameless(function))
        return page_format(page, "calls %s%s", function->name, part);
    return *function->module == '/' ? library_words(page, function->module) : "";
}

static bool is_negligible(const struct page *page, uint64_t time_ns, uint64_t whole_ns)
{
    return !page->view->options.top && time_ns < whole_ns / 100;
}

/* A line is not to blame for a crowded machine. */
static bool is_to_blame(const struct survey *survey, const struct ais_sample *sample,
                        const void *context)
{
    (void)context;
    return sample->cause != AIS_TIME_RUN_QUEUE && !sample_is_idle(survey, sample);
}

static uint64_t idle_time(const struct page *page)
{
    uint64_t idle_ns = 0;

    for (ais_id id = ais_profile_count(page->profile, AIS_WAITS); id; id--) {
        const struct ais_wait *wait = ais_profile_row(page->profile, AIS_WAITS, id);

        count_add(&idle_ns, count_difference(wait->time_ns, wait->blamed_ns));
    }
    return idle_ns;
}

/* Adds a time that is left out to a list of them, unless it is a trifle. */
static const char *add_omission(struct page *page, const char *list, uint64_t time_ns,
                                uint64_t whole_ns, const char *what)
{
    if (time_ns <= whole_ns / 100)
        return list;
    return page_format(page, "%s%s %s of %s", list, *list ? ", and" : "; leaves out",
                       ais_duration(time_ns).text, what);
}

static const char *lines_note(struct page *page, uint64_t whole_ns)
{
    const char *list = add_omission(page, "", idle_time(page), whole_ns, "idle waits");

    list = add_omission(page, list, page->survey.import_ns, whole_ns, "Python imports");
    return page_format(page, "sampled%s%s",
                       profile_has_waits(page->profile) ? "" : "; waits other than I/O are unknown",
                       list);
}

/* Without source lines, the time that a function computes by itself is in their own table. */
static bool adds_to_functions(const struct page *page, const struct activity *line)
{
    const struct ais_location *site = ais_profile_row(page->profile, AIS_LOCATIONS, line->site);

    return page->view->options.top || line->op || line->cause ||
           (site && (site->line || site->function != line->function));
}

/* Samples know a child by its pid, and the waits by its command. */
static struct activity name_child(const struct ais_profile *profile, struct activity line)
{
    line.leading_ns = 0;
    for (ais_id id = ais_profile_count(profile, AIS_WAITS); id; id--) {
        const struct ais_wait *wait = ais_profile_row(profile, AIS_WAITS, id);

        if (wait->cause == line.cause && wait->location == line.site &&
            wait->blamed_ns > line.leading_ns) {
            line.object = wait->object;
            line.leading_ns = wait->blamed_ns;
        }
    }
    return line;
}

static void add_line(struct table *table, const struct activity *line, uint64_t whole_ns)
{
    struct page *page = table->page;
    struct activity named =
        line->cause == AIS_TIME_CHILD ? name_child(page->profile, *line) : *line;
    const char *subject = subject_words(page, &named);

    table_row(
        table, ais_percent(line->time_ns, whole_ns).text,
        page_format(page, "%s%s", line->estimated ? "~" : "", ais_duration(line->time_ns).text),
        site_words(page, line->site),
        line->op || line->cause ? subject
                                : page_format(page, "CPU%s%s", *subject ? ", " : "", subject));
}

void write_lines(struct page *page)
{
    static const struct heading headings[] = {
        {"share"}, {"time"}, {"line", NAME}, {"spent on", NAME}, {0}};
    struct activity *lines = survey_activities_and_waits(&page->survey, is_to_blame, NULL);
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
    table_end(&table, "Time by line of code", lines_note(page, whole_ns));
}

static int most_cpu_first(const void *left, const void *right)
{
    const struct ais_function *a = *(const struct ais_function *const *)left;
    const struct ais_function *b = *(const struct ais_function *const *)right;

    if (a->self_computing_ns != b->self_computing_ns)
        return compare_numbers(b->self_computing_ns, a->self_computing_ns);
    return compare_numbers(b->total_computing_ns, a->total_computing_ns)
               ?: strcmp(a->name, b->name);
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

static const char *sampling_words(struct page *page, uint64_t whole_ns)
{
    const struct ais_totals *totals = page->totals;
    const char *share = page_format(page, "share of %s of computing", ais_duration(whole_ns).text);

    if (totals->samples < 2 || !totals->sampled_cpu_ns)
        return page_format(page, "%s, from 1 sample", share);
    return page_format(page, "%s, from %s samples, one every %s", share,
                       ais_count(totals->samples).text,
                       ais_duration(totals->sampled_cpu_ns / totals->samples).text);
}

void write_functions(struct page *page)
{
    static const struct heading headings[] = {{"self"},
                                              {"with callees"},
                                              {"I/O time", OPTIONAL},
                                              {"waiting", OPTIONAL},
                                              {"function", NAME},
                                              {"where", NAME},
                                              {0}};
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

        count_add(&whole_ns, function->self_computing_ns);
        rows[place] = function;
    }
    if (page->view->options.sort != AIS_SORT_NAME)
        qsort(rows, count, sizeof(*rows), most_cpu_first);
    for (ais_id place = 0; place < count && table.rows < page_rows(page, USUAL_FUNCTIONS);
         place++) {
        const struct ais_function *function = rows[place];

        if (!page->totals->samples || !function->total_computing_ns ||
            is_negligible(page, function->self_computing_ns, whole_ns))
            continue;

        table_row(&table, ais_percent(function->self_computing_ns, whole_ns).text,
                  ais_percent(function->total_computing_ns, whole_ns).text,
                  ais_duration(function->total_io_ns).text,
                  ais_duration(function->total_wait_ns).text, function->name,
                  place_words(page, function, heaviest));
    }
    free(heaviest);
    free(rows);
    table_end(&table, "Functions", sampling_words(page, whole_ns));
}
