/*
 * Folded stacks, as flamegraph.pl and speedscope read them: "program;caller;callee WEIGHT", in
 * microseconds or bytes.
 */
#include "export/export.h"
#include "profile/memory.h"
#include "view/call_tree.h"
#include "view/stack_size.h"

#include <errno.h>
#include <stdlib.h>

/* The format has no escapes, so a semicolon within a name becomes a colon. */
static void write_name(struct output *output, struct buffer *scratch, const char *name)
{
    buffer_add_printable(buffer_clear(scratch), *name ? name : "[unknown]", "");
    for (size_t i = 0; i < scratch->length; i++)
        if (scratch->bytes[i] == ';')
            scratch->bytes[i] = ':';
    output_text(output, buffer_text(scratch));
}

/* Returns 0, E2BIG or ENOMEM. */
static int check_size(const struct call_tree *tree)
{
    uint64_t *lengths = calloc((size_t)tree->count + 1, sizeof *lengths), total = 0, lines = 0;

    if (!lengths)
        return ENOMEM;
    for (uint32_t number = 1; number <= tree->count; number++) {
        const struct call_node *node = call_tree_node(tree, number);

        lengths[number] = lengths[node->parent] + strlen(pool_string(&tree->names, node->name)) + 1;
        total += node->self_ns ? lengths[number] : 0;
        lines += node->self_ns != 0;
    }
    free(lengths);
    return stacks_fit(total, lines) ? 0 : E2BIG;
}

static void write_stacks(struct output *output, struct buffer *scratch,
                         const struct call_tree *tree, uint64_t unit)
{
    struct buffer path = {0};

    for (uint32_t leaf = 1; leaf <= tree->count && !output->error; leaf++) {
        uint64_t own = call_tree_node(tree, leaf)->self_ns;
        uint64_t weight = own / unit + (own % unit * 2 >= unit);

        if (!weight)
            continue;
        buffer_clear(&path);
        for (uint32_t node = leaf; node; node = call_tree_node(tree, node)->parent)
            buffer_add(&path, &call_tree_node(tree, node)->name, sizeof(uint32_t));
        for (size_t depth = path.length / sizeof(uint32_t); depth--;) {
            write_name(output, scratch, pool_string(&tree->names, ((uint32_t *)path.bytes)[depth]));
            output_char(output, depth ? ';' : ' ');
        }
        output_unsigned(output, weight);
        output_char(output, '\n');
    }
    if (!buffer_free(&path))
        output_fail(output, ENOMEM);
}

/* Nor has it comments, but a stack that weighs nothing is not drawn. */
static void write_gap(struct output *output, struct buffer *scratch, const struct ais_gap *gap)
{
    output_text(output, "[gap] ");
    write_name(output, scratch, gap->id);
    output_text(output, ": ");
    write_name(output, scratch, gap->message);
    output_text(output, " 0\n");
}

static unsigned kinds_of(uint64_t stacks)
{
    return (stacks & AIS_STACKS_CPU ? 1U << SAMPLE_CPU : 0) |
           (stacks & AIS_STACKS_IO ? 1U << SAMPLE_IO : 0) |
           (stacks & AIS_STACKS_WAIT ? 1U << SAMPLE_WAIT : 0) |
           (stacks & AIS_STACKS_MEMORY ? 1U << SAMPLE_LIVE : 0) |
           (stacks & AIS_STACKS_PEAK ? 1U << SAMPLE_PEAK : 0) |
           (stacks & AIS_STACKS_ALLOCATED ? 1U << SAMPLE_ALLOCATED : 0);
}

void folded_write(struct output *output, const struct view *view)
{
    struct call_tree tree;
    struct buffer scratch = {0};
    uint64_t stacks = view->options.stacks;
    struct call_tree_options options = {stacks ? kinds_of(stacks) : SAMPLES_OF_WORK,
                                        .with_gpus = !stacks, .by_rank = view->options.by_rank,
                                        .critical = stacks & AIS_STACKS_CRITICAL};
    bool is_built = call_tree_build(&tree, view, options);

    output_fail(output, is_built ? check_size(&tree) : ENOMEM);
    write_stacks(output, &scratch, &tree, options.kinds & SAMPLES_OF_MEMORY ? 1 : 1000);
    for (ais_id i = 0; i < view_count(view, AIS_GAPS); i++)
        write_gap(output, &scratch, view_row(view, AIS_GAPS, i));
    if (stacks & AIS_STACKS_WAIT && !profile_has_waits(view->profile))
        write_gap(output, &scratch,
                  &(struct ais_gap){"no-waits", "This profile has no record of waits."});
    if (options.kinds & SAMPLES_OF_MEMORY && !profile_has_heap(view->profile))
        write_gap(output, &scratch,
                  &(struct ais_gap){"no-heap", "This profile has no record of the heap."});
    if (!buffer_free(&scratch))
        output_fail(output, ENOMEM);
    call_tree_free(&tree);
}
