/* What changed, for a person: the totals, the findings, and the largest changes of each list. */
#include "profile/samples.h"
#include "text/table.h"
#include "text/text.h"
#include "view/fields.h"
#include "view/naming.h"

#include <ais-stats/waits.h>

#include <ctype.h>

enum {
    USUAL_ROWS = 8,
    NOISE = 200,     /* a change this many times below the largest is shown only with --top */
    FACTOR_FROM = 3, /* a change of this many times is easier to read as a factor */
};

static const struct total {
    const char *field;
    const char *title;
} totals[] = {
    {"elapsed_ns", "elapsed"},
    {"cpu_ns", "CPU time"},
    {"storage_wait_ns", "file I/O time"},
    {"io_wait_ns", "all I/O time"},
    {"usage.peak_resident_bytes", "peak memory"},
    {"read.bytes", "bytes read"},
    {"usage.storage_read_bytes", "  from disk"},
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
    return page_format(page, "%c%s", toupper((unsigned char)*subject->name), subject->name + 1);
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
    };

    for (size_t i = 0; measure && i < sizeof names / sizeof *names; i++)
        if (strcmp(measure, names[i][0]) == 0)
            return names[i][1];
    return measure ? measure : "";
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
        {0},
    };
    struct table table = table_begin(page, headings);

    for (size_t row = 0; row < changes->count && row < page_rows(page, USUAL_ROWS); row++) {
        const struct change *change = &changes->at[row];
        const uint64_t *before = change->values[BEFORE];
        const uint64_t *after = change->values[AFTER];
        const char *cells[SHOWN_MEASURES];

        if (!page->view->options.top && (change->weight < changes->at->weight / NOISE ||
                                         (subject->table == AIS_WAITS && !change->weight &&
                                          page->view->options.sort != AIS_SORT_NAME)))
            break;
        for (unsigned i = 0; i < SHOWN_MEASURES; i++)
            cells[i] = measures[i] ? difference(page, measures[i], before[i], after[i]) : "";
        table_row(&table, change->is_in[BEFORE] ? words_for(*measures, *before).text : "-",
                  change->is_in[AFTER] ? words_for(*measures, *after).text : "-", cells[0],
                  cells[1], cells[2], cells[3], cells[4], change->label,
                  !change->detail               ? ""
                  : subject->table == AIS_WAITS ? change->detail
                                                : base_name(change->detail));
    }

    const char *what = subject->table == AIS_FUNCTIONS ? "own CPU and I/O time"
                       : subject->table == AIS_FILES   ? "time in calls, over all threads"
                       : subject->table == AIS_WAITS   ? "time, idle waits aside"
                       : strstr(*measures, "_ns")      ? "time"
                                                       : "value";
    const char *shown = page_shown(page, table.rows, changes->count);
    table_end(&table, title_of(page, subject),
              shown ? page_format(page, "%s; %s", what, shown) : what);
}

static void write_commands(struct page *page, const struct view views[SIDES])
{
    page_paragraph(page, BOLD, 8, "Before: %s", view_command(&views[BEFORE]));
    page_paragraph(page, BOLD, 8, "After:  %s", view_command(&views[AFTER]));
    if (profile_has_waits(views[BEFORE].profile) != profile_has_waits(views[AFTER].profile))
        page_paragraph(page, PLAIN, 0,
                       "Waits are not compared: one of the two has no record of them.");
}

void diff_write_text(struct output *output, const struct view views[SIDES])
{
    struct page page = {output, &views[AFTER], views[AFTER].profile, views[AFTER].totals};

    write_commands(&page, views);

    bool has_changed = write_totals(&page, views);
    for (const struct subject *subject = diff_subjects; subject->name; subject++) {
        bool is_verdict = subject->table == AIS_FINDINGS || subject->table == AIS_GAPS;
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
        for (size_t i = 0; i < changes.count; i++)
            has_changed |= !is_verdict || changes.at[i].is_in[BEFORE] != changes.at[i].is_in[AFTER];
        changes_free(&changes);
    }
    if (!has_changed)
        output_text(output, "\nNothing changed.\n");
    page_close(&page);
}
