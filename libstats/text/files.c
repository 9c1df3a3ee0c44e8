/* The files and mounts that cost most. A crowd of files shares one row, unless --top is given. */
#include <errno.h>
#include <stdlib.h>

#include "findings/paths.h"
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
        table, ais_duration(entry->all.time_ns).text,
        page_format(page, "%s%s", entry->read.bytes ? about : "",
                    ais_bytes(entry->read.bytes).text),
        ais_count(entry->read.ops).text,
        page_format(page, "%s%s", entry->write.bytes ? about : "",
                    ais_bytes(entry->write.bytes).text),
        ais_count(entry->write.ops).text,
        ais_count(count_difference(entry->all.ops, count_sum(entry->read.ops, entry->write.ops)))
            .text,
        note ? page_format(page, "%s (%s)", entry->path, note) : entry->path);
}

static void add_file(struct entry *entry, const struct ais_file *file, const struct ais_io *all)
{
    entry->members++;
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
    if (file->kind == AIS_KIND_UNKNOWN && entry->all.errors == entry->all.ops)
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

    return (a->all.time_ns < b->all.time_ns) - (a->all.time_ns > b->all.time_ns);
}

/* Fills one entry for each folder, and then at most `singles` for files. Returns the files seen. */
static uint64_t gather(const struct page *page, struct entry *entries, size_t singles, bool fold)
{
    const struct survey *survey = &page->survey;
    struct entry *next = entries + survey->folder_count, *end = next + singles;
    uint64_t listed = 0;

    for (ais_id place = 0; place < view_count(page->view, AIS_FILES); place++) {
        ais_id id = page->view->tables[AIS_FILES].ids[place];
        const struct ais_file *file = view_row(page->view, AIS_FILES, place);
        const struct folder *folder = &survey->folders[survey->folder_of[id]];
        struct ais_io all = file_activity(file);

        if (!is_listed(file) || !all.ops)
            continue;
        listed++;
        if (fold && *folder->path && folder->files >= CROWDED_FOLDER_FILES &&
            (survey->folder_of[id] == PYTHON_MODULES ||
             all.time_ns <= page->totals->storage_wait_ns / 5)) {
            entries[survey->folder_of[id]].path = folder->path;
            add_file(&entries[survey->folder_of[id]], file, &all);
        } else if (next < end) {
            *next = (struct entry){file->path, id};
            add_file(next++, file, &all);
        }
    }
    return listed;
}

/* Next to no time, and either no data or the system's own, such as /etc/locale.alias. */
static bool is_trifle(const struct page *page, const struct entry *entry)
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
    struct table table = table_begin(page, cost_headings);

    if (!entries) {
        output_fail(page->output, ENOMEM);
        return;
    }

    uint64_t listed = gather(page, entries, rows, fold), shown = 0;

    if (fold)
        qsort(entries, count, sizeof(*entries), longest_first);
    for (size_t i = 0; i < count && table.rows < rows; i++) {
        const struct entry *entry = &entries[i];

        if (entry->members && !(fold && is_trifle(page, entry))) {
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
