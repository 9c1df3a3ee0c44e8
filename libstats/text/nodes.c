/* CPU time, I/O and memory by NUMA node. */
#include <ais-stats/outside.h>

#include "text/sections.h"
#include "text/table.h"

enum {
    MOST_NODES = 1024,
};

static const char *mounts_on(struct page *page, int32_t node)
{
    const char *list = "";

    for (ais_id place = 0; place < view_count(page->view, AIS_MOUNTS); place++) {
        const struct ais_mount *mount = view_row(page->view, AIS_MOUNTS, place);

        if (mount->numa_node == node)
            list = page_format(page, "%s%s%s", list, *list ? " " : "", mount->path);
    }
    return list;
}

void write_nodes(struct page *page)
{
    static const struct heading headings[] = {{"node"},     {"CPU"},
                                              {"file I/O"}, {"bytes"},
                                              {"memory"},   {"its devices hold", NAME | OPTIONAL},
                                              {0}};
    struct table table = table_begin(page, headings);
    ais_id count = view_count(page->view, AIS_NODES);

    for (int32_t node = 0; count && node < MOST_NODES; node++) {
        struct ais_node sum = {.node = -1, .memory_bytes = AIS_UNKNOWN};

        for (ais_id place = 0; place < count; place++) {
            const struct ais_node *row = view_row(page->view, AIS_NODES, place);

            if (row->node != node)
                continue;
            sum.node = node;
            count_add(&sum.cpu_ns, row->cpu_ns);
            count_add(&sum.io_ns, row->io_ns);
            count_add(&sum.io_bytes, row->io_bytes);
            count_add(&sum.memory_bytes, row->memory_bytes);
        }
        if (sum.node == node || *mounts_on(page, node))
            table_row(&table, page_format(page, "%d", node), ais_duration(sum.cpu_ns).text,
                      ais_duration(sum.io_ns).text, ais_bytes(sum.io_bytes).text,
                      ais_bytes(sum.memory_bytes).text, mounts_on(page, node));
    }
    table_end(&table, "NUMA nodes", "times and bytes are estimated from samples");
}
