/* Files whose reads and writes were not seen: mapped ones, and those of a process with no agent. */
#include <ais-stats/outside.h>

#include <sys/mman.h>

#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_MAPPINGS = 3,
    USUAL_OPEN_FILES = 10,
};

static const struct ais_mapping *largest_mapping_after(const struct page *page,
                                                       const struct ais_mapping *previous)
{
    const struct ais_mapping *best = NULL;
    bool passed = false;

    for (ais_id place = 0; place < view_count(page->view, AIS_MAPPINGS); place++) {
        const struct ais_mapping *mapping = view_row(page->view, AIS_MAPPINGS, place);
        bool after = !previous || mapping->bytes < previous->bytes ||
                     (passed && mapping->bytes == previous->bytes);

        passed |= previous && mapping == previous;
        if (after && (!best || mapping->bytes > best->bytes))
            best = mapping;
    }
    return best;
}

void write_mappings(struct page *page)
{
    static const struct heading headings[] = {
        {"length"}, {"mappings"}, {"access", NAME}, {"path", NAME}, {0}};
    struct table table = table_begin(page, headings);
    const struct ais_mapping *mapping = NULL;

    for (unsigned left = page_rows(page, USUAL_MAPPINGS);
         left && (mapping = largest_mapping_after(page, mapping)); left--) {
        const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, mapping->file);

        table_row(&table, ais_bytes(mapping->bytes).text, ais_count(mapping->count).text,
                  page_format(page, "%c%c%c %s", mapping->protection & PROT_READ ? 'r' : '-',
                              mapping->protection & PROT_WRITE ? 'w' : '-',
                              mapping->protection & PROT_EXEC ? 'x' : '-',
                              mapping->shared ? "shared" : "private"),
                  file ? file->path : "?");
    }
    table_end(&table, "Mapped files",
              page_shown(page, table.rows, view_count(page->view, AIS_MAPPINGS)));
}

/* Files that moved come first, then other files, then descriptors of other kinds. */
static unsigned interest_of(const struct ais_open_file *file)
{
    return count_or_zero(file->advanced) ? 0 : file->kind <= AIS_KIND_BLOCK ? 1 : 2;
}

void write_open_files(struct page *page)
{
    static const struct heading headings[] = {{"pid"},        {"fd"},   {"mode", NAME},
                                              {"position"},   {"size"}, {"advanced", OPTIONAL},
                                              {"path", NAME}, {0}};
    struct table table = table_begin(page, headings);
    ais_id count = view_count(page->view, AIS_OPEN_FILES);

    for (unsigned interest = 0; interest <= 2; interest++) {
        for (ais_id place = 0; place < count && table.rows < page_rows(page, USUAL_OPEN_FILES);
             place++) {
            const struct ais_open_file *file = view_row(page->view, AIS_OPEN_FILES, place);
            const struct ais_process *process =
                ais_profile_row(page->profile, AIS_PROCESSES, file->process);
            bool sized = file->size != AIS_UNKNOWN;

            if (interest_of(file) == interest)
                table_row(
                    &table, page_format(page, "%d", process ? process->pid : 0),
                    page_format(page, "%d", file->fd),
                    page_format(page, "%s%s", file->readable ? "r" : "", file->writable ? "w" : ""),
                    sized ? ais_bytes(file->position).text : "",
                    sized ? ais_bytes(file->size).text : "", ais_bytes(file->advanced).text,
                    page_format(page, "%s%s", file->path, file->closed ? " (closed)" : ""));
        }
    }
    table_end(&table, "Open files, seen from outside", page_shown(page, table.rows, count));
}
