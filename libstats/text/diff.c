/* What changed, for a person: the totals, the findings, and the largest changes of each list. */
#include "profile/samples.h"
#include "text/table.h"
#include "text/text.h"
#include "view/fields.h"
#include "view/naming.h"
#include "view/outcome.h"

#include <ais-stats/memory.h>
#include <ais-stats/waits.h>

#include <ctype.h>

enum {
    USUAL_ROWS = 8,
    TRIFLE = 200,    /* a change this many times below the largest is shown only with --top */
    FACTOR_FROM = 3, /* a change of this many times is easier to read as a factor */
};

static const struct total {
    const char *field;
    const char *title;
} totals[] = {
    {"elapsed_ns", "elapsed"},
    {"cpu_ns", "CPU time"},
    {"storage_wait_ns", "file I/O time"},
    {"causes.run_queue_ns", "waiting for a CPU"},
    {"usage.peak_resident_bytes", "peak memory"},
    {"read.bytes", "bytes read"},
    {"usage.storage_read_bytes", "bytes from disk"},
    {"read.ops", "reads"},
    {"read.errors", "failed reads"},
    {"write.bytes", "bytes written"},
    {"write.ops", "writes"},
    {"write.errors", "failed writes"},
    {"metadata.open.ops", "opens"},
    {"metadata.open.errors", "failed opens"},
    {"metadata.stat.ops", "stats"},
    {"metadata.seek.ops", "seeks"},
    {"metadata.sync.ops", "syncs"},
    {"usage.major_faults", "major faults"},
    {0},
};

static struct ais_words words_for(const char *measure, uint64_t value)
{
    if (!value)
        return ais_count(0);
    if (strstr(measure, "_ns"))
        return ais_duration(value);
    return strstr(measure, "bytes") ? ais_bytes(value) : ais_count(value);
}

static const char *difference(struct page *page, const char *measure, uint64_t before,
                              uint64_t after)
{
    if (before == after || before == AIS_UNKNOWN || after == AIS_UNKNOWN)
        return "";
    return page_format(page, "%c%s", after > before ? '+' : '-',
                       words_for(measure, distance(before, after)).text);
}

static const char *proportion(struct page *page, uint64_t before, uint64_t after)
{
    if (before == after || !before || !after || before == AIS_UNKNOWN || after == AIS_UNKNOWN)
        return "";

    uint64_t larger = after > before ? after : before;
    uint64_t smaller = after > before ? before : after;
    if (larger / smaller >= FACTOR_FROM)
        return page_format(page, "%sx %s",
                           ais_count((uint64_t)((double)larger / smaller + 0.5)).text,
                           after > before ? "more" : "less");
    return page_format(page, "%s %s", ais_percent(larger - smaller, before).text,
                       after > before ? "more" : "less");
}

static uint64_t value_named(const struct fields *fields, const char *name)
{
    for (const struct field *field = fields->at; field < fields->at + fields->count; field++)
        if (field->type == FIELD_UNSIGNED && strcmp(field->name, name) == 0)
            return field->number;
    return AIS_UNKNOWN;
}

static bool write_totals(struct page *page, const struct view views[SIDES])
{
    static const struct heading headings[] = {{"", NAME}, {"before"},     {"after"},
                                              {"change"}, {"", OPTIONAL}, {0}};
    struct table table = table_begin(page, headings);
    struct fields fields[SIDES];

    for (enum side side = BEFORE; side < SIDES; side++)
        fields_of_row(&fields[side], &views[side], &totals_schema, 0);
    for (const struct total *total = totals; total->field; total++) {
        uint64_t before = value_named(&fields[BEFORE], total->field);
        uint64_t after = value_named(&fields[AFTER], total->field);

        if (before != after)
            table_row(&table, total->title, words_for(total->field, before).text,
                      words_for(total->field, after).text,
                      difference(page, total->field, before, after),
                      proportion(page, before, after));
    }

    bool has_rows = table.rows;
    table_end(&table, "Totals", NULL);
    return has_rows;
}

static const char *title_of(struct page *page, const struct subject *subject)
{
    const char *name = subject->name;
    int first = (int)strcspn(name, "_");

    return page_format(page, "%c%.*s%s%s", toupper((unsigned char)*name), first - 1, name + 1,
                       name[first] ? " " : "", name[first] ? name + first + 1 : "");
}

static void write_verdicts(struct page *page, const struct subject *subject,
                           const struct changes *changes)
{
    page_heading(page, title_of(page, subject), NULL);
    for (const struct change *change = changes->at; change < changes->at + changes->count;
         change++) {
        const char *status = !change->is_in[BEFORE] ? "new"
                             : change->is_in[AFTER] ? "still"
                                                    : "gone";

        page_paragraph(page, change->is_in[BEFORE] ? PLAIN : WARNING, 9, "  %-5s  %s: %s", status,
                       change->label, change->detail);
    }
}

static const char *heading_of(const char *measure)
{
    static const char *const names[][2] = {
        {"ops", "calls"},
        {"read.bytes", "read"},
        {"write.bytes", "written"},
        {"self_computing_ns", "own CPU"},
        {"total_computing_ns", "total CPU"},
        {"total_io_ns", "total I/O"},
        {"total_wait_ns", "total waits"},
        {"time_ns", "with idle waits"},
        {"live_bytes", "at the end"},
        {"allocated_bytes", "allocated"},
    };

    for (size_t i = 0; measure && i < sizeof names / sizeof *names; i++)
        if (strcmp(measure, names[i][0]) == 0)
            return names[i][1];
    return measure ? measure : "";
}

static const char *note_of(const struct subject *subject)
{
    switch (subject->table) {
    case AIS_CRITICAL_PATH:
        return "elapsed time";
    case AIS_FUNCTIONS:
        return "own CPU and file I/O time";
    case AIS_FILES:
        return "time in calls, over all threads";
    case AIS_WAITS:
        return "time, idle waits aside";
    case AIS_MEMORY_LINES:
        return "heap held at the peak";
    default:
        return strstr(*subject->measures, "_ns") ? "time" : "value";
    }
}

static size_t count_beyond_noise(const struct changes *changes)
{
    size_t count = 0;

    for (size_t i = 0; i < changes->count; i++)
        count += !changes->at[i].is_noise;
    return count;
}

static void write_change(struct table *table, struct page *page, const struct subject *subject,
                         const struct change *change)
{
    const char *const *measures = subject->measures;
    const char *cells[SHOWN_MEASURES], *sides[SIDES];
    uint64_t values[SIDES][CHANGE_MEASURES];

    memcpy(values, change->values, sizeof values);
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (subject->table == AIS_FUNCTIONS)
            values[side][0] = change->telling[side];
        sides[side] = change->is_in[side]
                          ? page_format(page, "%s", words_for(*measures, values[side][0]).text)
                          : "-";
    }
    for (unsigned i = 0; i < SHOWN_MEASURES; i++)
        cells[i] =
            measures[i] ? difference(page, measures[i], values[BEFORE][i], values[AFTER][i]) : "";
    table_row(table, sides[BEFORE], sides[AFTER], cells[0], cells[1], cells[2], cells[3], cells[4],
              change->label,
              change->line
                  ? page_format(page, "%s:%u", base_name(change->line->source), change->line->line)
              : !change->detail              ? ""
              : subject_has_modules(subject) ? base_name(change->detail)
                                             : change->detail,
              change->is_noise ? "noise" : "");
}

static void write_changes(struct page *page, const struct subject *subject,
                          const struct changes *changes)
{
    const char *const *measures = subject->measures;
    const struct heading headings[] = {
        {"before"},
        {"after"},
        {"change"},
        {heading_of(measures[1]), OPTIONAL},
        {heading_of(measures[2]), OPTIONAL},
        {heading_of(measures[3]), OPTIONAL},
        {heading_of(measures[4]), OPTIONAL},
        {subject->label, NAME},
        {subject->detail ? subject->detail : "", NAME | OPTIONAL},
        {"", NAME | OPTIONAL},
        {0},
    };
    struct table table = table_begin(page, headings);
    bool shows_all = page->view->options.top;
    uint64_t largest = 0;

    for (size_t row = 0; row < changes->count && table.rows < page_rows(page, USUAL_ROWS); row++) {
        const struct change *change = &changes->at[row];

        if (!shows_all && (change->is_noise || change->weight < largest / TRIFLE))
            continue;
        largest = change->weight > largest ? change->weight : largest;
        write_change(&table, page, subject, change);
    }

    const char *what = note_of(subject);
    const char *shown =
        page_shown(page, table.rows, shows_all ? changes->count : count_beyond_noise(changes));
    table_end(&table, title_of(page, subject),
              shown ? page_format(page, "%s; %s", what, shown) : what);
}

/* A run that failed may be the faster for it. */
static void write_command(struct page *page, const char *title, const struct view *view)
{
    const struct ais_process *first =
        view_count(view, AIS_PROCESSES) ? view_row(view, AIS_PROCESSES, 0) : NULL;
    bool has_failed = first && (first->exit_code > 0 || first->signal > 0);

    page_paragraph(page, has_failed ? WARNING : BOLD, 8, "%-7s %s%s", title, view_command(view),
                   has_failed ? page_format(page, " (%s)", outcome_of(first).text) : "");
}

static void write_commands(struct page *page, const struct view views[SIDES])
{
    write_command(page, "Before:", &views[BEFORE]);
    write_command(page, "After:", &views[AFTER]);
    if (profile_has_waits(views[BEFORE].profile) != profile_has_waits(views[AFTER].profile))
        page_paragraph(page, PLAIN, 0,
                       "Waits are not compared: one of the two has no record of them.");
}

void diff_write_text(struct output *output, const struct view views[SIDES])
{
    struct page page = {output, &views[AFTER], views[AFTER].profile, views[AFTER].totals};

    write_commands(&page, views);

    bool has_changed = write_totals(&page, views);
    size_t telling = 0, noisy = 0;
    for (const struct subject *subject = diff_subjects; subject->name; subject++) {
        bool is_verdict = subject_is_verdict(subject);
        struct changes changes;

        /* Grouped, the files are the directories over again. */
        if (views->options.group_by_directory && subject->table == AIS_FILES &&
            !subject->by_directory)
            continue;
        if (!subject_is_known(subject, views))
            continue;
        changes_find(&changes, subject, views, output);
        if (changes.count)
            (is_verdict ? write_verdicts : write_changes)(&page, subject, &changes);
        for (size_t i = 0; i < changes.count; i++) {
            const struct change *change = &changes.at[i];

            noisy += change->is_noise;
            telling +=
                is_verdict ? change->is_in[BEFORE] != change->is_in[AFTER] : !change->is_noise;
        }
        changes_free(&changes);
    }
    if (!telling)
        output_text(output, has_changed || noisy
                                ? "\nNo file, function or wait changed by more than the noise.\n"
                                : "\nNothing changed.\n");
    else if (noisy && !views->options.top)
        output_text(output, "\nChanges within the noise are left out; --top N shows them.\n");
    page_close(&page);
}
