/* The files and mounts that cost most. A crowd of files shares one row, unless --top is given. */
#include <errno.h>
#include <stdlib.h>

#include "analysis/paths.h"
#include "base/array.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_FILES = 6,
    USUAL_MOUNTS = 3,
};

struct entry {
    const char *path;
    ais_id file; /* 0 for a folder */
    uint32_t members;
    bool estimated;
    struct ais_io read;
    struct ais_io write;
    struct ais_io all;
};

static const struct heading cost_headings[] = {
    {"time"},
    {"read", OPTIONAL},
    {"reads", OPTIONAL},
    {"written", OPTIONAL},
    {"writes", OPTIONAL},
    {"metadata", OPTIONAL},
    {"path", NAME},
    {0},
};

static void add_entry(struct table *table, const struct entry *entry, const char *note)
{
    struct page *page = table->page;
    const char *about = entry->estimated ? "~" : "";

    table_row(
        table,
        page_format(page, "%s%s", entry->all.ops ? "" : "~", ais_duration(entry->all.time_ns).text),
        page_format(page, "%s%s", count_or_zero(entry->read.bytes) ? about : "",
                    ais_bytes(entry->read.bytes).text),
        ais_count(entry->read.ops).text,
        page_format(page, "%s%s", count_or_zero(entry->write.bytes) ? about : "",
                    ais_bytes(entry->write.bytes).text),
        ais_count(entry->write.ops).text,
        ais_count(count_difference(entry->all.ops, count_sum(entry->read.ops, entry->write.ops)))
            .text,
        note ? page_format(page, "%s (%s)", entry->path, note) : entry->path);
}

static void add_file(struct entry *entry, const struct ais_file *file, const struct ais_io *all)
{
    /* From outside only the time is known. */
    if (!entry->members++ && file->read.ops == AIS_UNKNOWN)
        entry->read = entry->write = (struct ais_io){AIS_UNKNOWN, AIS_UNKNOWN, AIS_UNKNOWN};
    entry->estimated |= (file->flags & AIS_FILE_ESTIMATED) != 0;
    io_add(&entry->read, &file->read);
    io_add(&entry->write, &file->write);
    io_add(&entry->all, all);
}

static const char *note_of(struct page *page, const struct entry *entry)
{
    const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, entry->file);
    uint32_t members = !file                 ? entry->members
                       : page->view->members ? page->view->members[entry->file]
                                             : 0;

    if (members)
        return page_counted(page, members, "path");
    if (!file)
        return NULL;
    if (file->flags & AIS_FILE_FOLDED)
        return "files with no row of their own";
    if (file->kind == AIS_KIND_UNKNOWN && entry->all.ops && entry->all.errors == entry->all.ops)
        return "every call failed";
    if (file->kind > AIS_KIND_FILE && file->kind != AIS_KIND_OTHER)
        return ais_kind_name(file->kind);
    return file->flags & AIS_FILE_DIRECT ? "direct" : NULL;
}

/* Anonymous pipes and sockets have their say in the totals, as do closes of unnamed descriptors. */
static bool is_listed(const struct ais_file *file)
{
    if (file->kind == AIS_KIND_UNKNOWN && file->path[0] == '[')
        return file->read.ops || file->write.ops;
    return file->kind <= AIS_KIND_DIRECTORY ||
           (file->path[0] == '/' && file->kind != AIS_KIND_TERMINAL);
}

static int longest_first(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    return compare_numbers(b->all.time_ns, a->all.time_ns);
}

static bool is_in_crowd(const struct page *page, ais_id id, uint64_t time_ns)
{
    uint32_t number = page->survey.folder_of[id];
    const struct folder *folder = &page->survey.folders[number];

    return *folder->path && folder->files >= CROWDED_FOLDER_FILES &&
           (number == PYTHON_MODULES || time_ns <= page->totals->storage_wait_ns / 5);
}

/*
 * Adds each file to its folder's entry, or else marks it as `single`, and returns how many there
 * are. It goes by id, the order in memory, which is several times as fast as the view's.
 */
static uint64_t sort_out(const struct page *page, struct entry *folders, bool *single, bool fold)
{
    const struct survey *survey = &page->survey;
    uint64_t listed = 0;

    for (ais_id id = 1; id <= ais_profile_count(page->profile, AIS_FILES); id++) {
        const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, id);
        struct ais_io all = file_activity(file);

        if (!is_listed(file) || !(all.ops || all.time_ns) ||
            (page->view->excluded && page->view->excluded[id]))
            continue;
        listed++;
        single[id] = !fold || !is_in_crowd(page, id, all.time_ns);
        if (!single[id]) {
            folders[survey->folder_of[id]].path = survey->folders[survey->folder_of[id]].path;
            add_file(&folders[survey->folder_of[id]], file, &all);
        }
    }
    return listed;
}

static void take_singles(const struct page *page, const bool *single, struct entry *entries,
                         size_t wanted)
{
    const struct listing *files = &page->view->tables[AIS_FILES];

    for (const ais_id *id = files->ids; wanted && id < files->ids + files->count; id++) {
        if (!single[*id])
            continue;

        const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, *id);
        struct ais_io all = file_activity(file);

        *entries = (struct entry){file->path, *id};
        add_file(entries++, file, &all);
        wanted--;
    }
}

/* Next to no time, and either no data or the system's own, such as /etc/locale.alias. */
static bool is_minor_file(const struct page *page, const struct entry *entry)
{
    bool is_systems = starts_with(entry->path, "/etc/") || starts_with(entry->path, "/proc/") ||
                      starts_with(entry->path, "/sys/") || starts_with(entry->path, "/usr/");

    return entry->all.time_ns < page->totals->storage_wait_ns / 100 &&
           (is_systems || !entry->all.bytes);
}

void write_files(struct page *page)
{
    const struct ais_report_options *options = &page->view->options;
    bool fold = !options->top && !options->group_by_directory && options->sort == AIS_SORT_TIME;
    size_t rows = page_top(page, AIS_FILES, USUAL_FILES);
    size_t count = page->survey.folder_count + rows;
    struct entry *entries = calloc(count, sizeof(*entries));
    bool *single = calloc((size_t)ais_profile_count(page->profile, AIS_FILES) + 1, sizeof(*single));
    struct table table = table_begin(page, cost_headings);

    if (!entries || !single) {
        free(entries);
        free(single);
        output_fail(page->output, ENOMEM);
        return;
    }

    uint64_t listed = sort_out(page, entries, single, fold), shown = 0;

    take_singles(page, single, entries + page->survey.folder_count, rows);
    free(single);
    if (fold)
        qsort(entries, count, sizeof(*entries), longest_first);
    for (size_t i = 0; i < count && table.rows < rows; i++) {
        const struct entry *entry = &entries[i];

        if (entry->members && !(fold && is_minor_file(page, entry))) {
            add_entry(&table, entry, note_of(page, entry));
            shown += entry->members;
        }
    }
    free(entries);
    table_end(&table, "Files",
              shown < listed ? page_format(page, "%s paths", page_shown(page, shown, listed))
                             : NULL);
}

static struct entry entry_of_mount(const struct ais_mount *mount)
{
    struct entry entry = {mount->path, .read = mount->read, .write = mount->write,
                          .all = {.ops = mount->metadata.ops, .time_ns = mount->metadata.time_ns}};

    io_add(&entry.all, &mount->read);
    io_add(&entry.all, &mount->write);
    return entry;
}

static const char *device_words(struct page *page, const struct ais_mount *mount)
{
    return strcmp(mount->type, mount->source) == 0
               ? mount->type
               : page_format(page, "%s on %s", mount->type, mount->source);
}

/* A table; or, for one mount or on a full screen, a line under the files. */
void write_mounts(struct page *page)
{
    struct table table = table_begin(page, cost_headings);
    const char *line = "";
    bool is_whole = page->view->options.top;

    for (ais_id place = 0; place < view_top(page->view, AIS_MOUNTS, USUAL_MOUNTS); place++) {
        const struct ais_mount *mount = view_row(page->view, AIS_MOUNTS, place);
        struct entry entry = entry_of_mount(mount);

        if (!entry.all.ops ||
            (!is_whole && place && entry.all.time_ns < page->totals->storage_wait_ns / 100))
            continue;
        add_entry(&table, &entry, device_words(page, mount));
        if (!is_whole)
            line = page_format(page, "%s%s%s in %s (%s)", line, *line ? ", " : "",
                               ais_duration(entry.all.time_ns).text, mount->path,
                               device_words(page, mount));
    }
    if (*line && (table.rows == 1 || page->most_rows)) {
        page_paragraph(page, PLAIN, 4, "  Mounts: %s.", line);
        table_discard(&table);
    }
    table_end(&table, "Mounts", NULL);
}
