/* Files whose reads and writes were not seen: mapped ones, and those of a process with no agent. */
#include <ais-stats/outside.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/array.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_MAPPINGS = 3,
    USUAL_OPEN_FILES = 10,
};

struct ranked_mapping {
    const struct ais_mapping *row;
    ais_id place;
};

static int costliest_first(const void *left, const void *right)
{
    const struct ranked_mapping *a = left, *b = right;

    return compare_numbers(count_or_zero(b->row->fault_ns), count_or_zero(a->row->fault_ns)) ?: compare_numbers(b->row->bytes, a->row->bytes) ?: compare_numbers(a->place, b->place);
}

static const char *estimate(struct page *page, uint64_t value, struct ais_words (*words)(uint64_t))
{
    return page_format(page, "%s%s", count_or_zero(value) ? "~" : "", words(value).text);
}

void write_mappings(struct page *page)
{
    static const struct heading headings[] = {{"in faults", OPTIONAL},
                                              {"from storage", OPTIONAL},
                                              {"touched"},
                                              {"length"},
                                              {"mappings"},
                                              {"access", NAME},
                                              {"path", NAME},
                                              {0}};
    struct table table = table_begin(page, headings);
    ais_id count = view_count(page->view, AIS_MAPPINGS);
    struct ranked_mapping *ranked = calloc((size_t)count + 1, sizeof(*ranked));

    if (!ranked) {
        output_fail(page->output, ENOMEM);
        return;
    }
    for (ais_id place = 0; place < count; place++)
        ranked[place] = (struct ranked_mapping){view_row(page->view, AIS_MAPPINGS, place), place};
    qsort(ranked, count, sizeof(*ranked), costliest_first);
    for (ais_id i = 0; i < page_top(page, AIS_MAPPINGS, USUAL_MAPPINGS); i++) {
        const struct ais_mapping *mapping = ranked[i].row;
        const struct ais_file *file = ais_profile_row(page->profile, AIS_FILES, mapping->file);

        table_row(&table, estimate(page, mapping->fault_ns, ais_duration),
                  estimate(page, mapping->storage_bytes, ais_bytes),
                  estimate(page, mapping->touched_bytes, ais_bytes), ais_bytes(mapping->bytes).text,
                  ais_count(mapping->count).text,
                  page_format(page, "%c%c%c %s", mapping->protection & PROT_READ ? 'r' : '-',
                              mapping->protection & PROT_WRITE ? 'w' : '-',
                              mapping->protection & PROT_EXEC ? 'x' : '-',
                              mapping->shared ? "shared" : "private"),
                  file ? file->path : "?");
    }
    free(ranked);
    table_end(&table, "Mapped files", page_shown(page, table.rows, count));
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
