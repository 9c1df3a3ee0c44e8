/* CPU time, I/O and memory by NUMA node. */
#include <ais-stats/outside.h>
#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    MOST_NODES = 1024,
};

struct node_sum {
    struct ais_node times;
    bool is_used;
    struct buffer mounts;
};

static void sum_nodes(const struct view *view, struct node_sum *sums)
{
    for (int32_t node = 0; node < MOST_NODES; node++)
        sums[node].times.memory_bytes = AIS_UNKNOWN;
    for (ais_id place = 0; place < view_count(view, AIS_NODES); place++) {
        const struct ais_node *row = view_row(view, AIS_NODES, place);

        if (row->node < 0 || row->node >= MOST_NODES)
            continue;

        struct ais_node *sum = &sums[row->node].times;

        sums[row->node].is_used = true;
        count_add(&sum->cpu_ns, row->cpu_ns);
        count_add(&sum->io_ns, row->io_ns);
        count_add(&sum->io_bytes, row->io_bytes);
        count_add(&sum->memory_bytes, row->memory_bytes);
    }
    for (ais_id place = 0; place < view_count(view, AIS_MOUNTS); place++) {
        const struct ais_mount *mount = view_row(view, AIS_MOUNTS, place);

        if (mount->numa_node < 0 || mount->numa_node >= MOST_NODES)
            continue;

        struct buffer *list = &sums[mount->numa_node].mounts;

        buffer_add_text(list, list->length ? " " : "");
        buffer_add_text(list, mount->path);
    }
}

void write_nodes(struct page *page)
{
    static const struct heading headings[] = {{"node"},     {"CPU"},
                                              {"file I/O"}, {"bytes"},
                                              {"memory"},   {"its devices hold", NAME | OPTIONAL},
                                              {0}};
    struct table table = table_begin(page, headings);

    if (!view_count(page->view, AIS_NODES))
        return;

    struct node_sum *sums = calloc(MOST_NODES, sizeof(*sums));

    if (!sums) {
        output_fail(page->output, ENOMEM);
        return;
    }
    sum_nodes(page->view, sums);
    for (int32_t node = 0; node < MOST_NODES; node++) {
        const struct ais_node *sum = &sums[node].times;
        struct buffer *mounts = &sums[node].mounts;

        if (sums[node].is_used || mounts->length)
            table_row(&table, page_format(page, "%d", node), ais_duration(sum->cpu_ns).text,
                      ais_duration(sum->io_ns).text, ais_bytes(sum->io_bytes).text,
                      ais_bytes(sum->memory_bytes).text, buffer_text(mounts));
        if (!buffer_free(mounts))
            output_fail(page->output, ENOMEM);
    }
    free(sums);
    table_end(&table, "NUMA nodes", "times and bytes are estimated from samples");
}
