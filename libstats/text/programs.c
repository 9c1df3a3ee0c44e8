/* The processes summed by program: what a build or a script has instead of a few busy ones. */
#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "rprof/names.h"
#include "text/sections.h"

enum {
    SHOWN_PROGRAMS = 4,
};

struct program {
    const char *name;
    uint64_t processes;
    uint64_t busy_ns;
};

static int by_name(const void *left, const void *right)
{
    const struct program *a = left, *b = right;

    return strcmp(a->name, b->name);
}

static int busiest_first(const void *left, const void *right)
{
    const struct program *a = left, *b = right;

    return a->busy_ns != b->busy_ns ? compare_numbers(b->busy_ns, a->busy_ns) : by_name(a, b);
}

/* `programs` has room for every process. Returns how many differ. */
static size_t sum_programs(const struct ais_profile *profile, struct program *programs)
{
    ais_id processes = ais_profile_count(profile, AIS_PROCESSES);
    size_t count = 0;

    for (ais_id id = 1; id <= processes; id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        programs[id - 1] =
            (struct program){*process->executable ? base_name(process->executable) : "?", 1,
                             process_busy_ns(process)};
    }
    qsort(programs, processes, sizeof(*programs), by_name);
    for (ais_id i = 0; i < processes; i++) {
        if (count && by_name(&programs[count - 1], &programs[i]) == 0) {
            programs[count - 1].processes++;
            count_add(&programs[count - 1].busy_ns, programs[i].busy_ns);
        } else {
            programs[count++] = programs[i];
        }
    }
    qsort(programs, count, sizeof(*programs), busiest_first);
    return count;
}

void write_programs(struct page *page)
{
    struct program *programs =
        calloc(ais_profile_count(page->profile, AIS_PROCESSES), sizeof(*programs));
    uint64_t whole_ns = count_sum(page->survey.busy_ns, page->survey.import_ns);
    const char *list = "";

    if (!programs) {
        output_fail(page->output, ENOMEM);
        return;
    }

    size_t count = sum_programs(page->profile, programs);

    for (size_t i = 0; i < count && i < SHOWN_PROGRAMS && programs[i].busy_ns >= whole_ns / 100;
         i++)
        list = page_format(page, "%s%s%s %s (%s process%s)", list, i ? ", " : "",
                           ais_percent(programs[i].busy_ns, whole_ns).text, programs[i].name,
                           ais_count(programs[i].processes).text,
                           programs[i].processes == 1 ? "" : "es");
    if (count > 1 && *list)
        page_paragraph(page, PLAIN, 4, "  By program: %s.", list);
    free(programs);
}
