#include "view/call_tree.h"

#include "base/counts.h"
#include "profile/samples.h"
#include "view/naming.h"

#include <ais-stats/gpu.h>
#include <ais-stats/waits.h>

#include <stdio.h>
#include <stdlib.h>

struct builder {
    struct call_tree *tree;
    const struct ais_profile *profile;
    struct call_tree_options options;
    uint32_t *names;     /* by location: the number of its function's name, once it is needed */
    struct buffer stack; /* of locations, the innermost first */
    bool out_of_memory;
    bool ranks_apart;
};

/* 0 if memory ran out, now or for the name. */
static uint32_t child(struct builder *builder, uint32_t parent, uint32_t name, uint32_t kind,
                      ais_id location)
{
    struct call_tree *tree = builder->tree;
    uint32_t hash =
        hash_mix((uintptr_t)tree + kind + ((uint64_t)location << 8), (uint64_t)parent << 32 | name);
    uint32_t probes = 0;

    for (uint32_t number; (number = index_next(&tree->index, hash, &probes));) {
        const struct call_node *node = call_tree_node(tree, number);

        if (node->parent == parent && node->name == name && node->kind == kind &&
            node->location == location)
            return number;
    }
    if (name && !builder->out_of_memory) {
        buffer_add(&tree->nodes, &(struct call_node){parent, name, kind, location},
                   sizeof(struct call_node));
        if (!tree->nodes.out_of_memory && index_add(&tree->index, hash, tree->count + 1))
            return ++tree->count;
    }
    builder->out_of_memory = true;
    return 0;
}

static uint32_t named_child(struct builder *builder, uint32_t parent, const char *name,
                            uint32_t kind)
{
    return child(builder, parent, pool_add(&builder->tree->names, name), kind, 0);
}

static uint32_t descend(struct builder *builder, uint32_t node, ais_id stack)
{
    const struct ais_frame *frame = ais_profile_row(builder->profile, AIS_FRAMES, stack);

    buffer_clear(&builder->stack);
    for (; frame; frame = ais_profile_row(builder->profile, AIS_FRAMES, frame->caller))
        buffer_add(&builder->stack, &frame->location, sizeof frame->location);

    for (size_t depth = builder->stack.length / sizeof(ais_id); depth--;) {
        ais_id location = ((const ais_id *)builder->stack.bytes)[depth];
        const struct ais_function *function = function_at(builder->profile, location);

        if (!builder->names[location])
            builder->names[location] = pool_add(&builder->tree->names, function->name);
        node = child(builder, node, builder->names[location], function->kind,
                     builder->options.by_line ? location : 0);
    }
    return node;
}

static void add_time(struct builder *builder, uint32_t node, uint64_t ns)
{
    if (node)
        count_add(&call_tree_node(builder->tree, node)->self_ns, ns);
}

/* The frames below the code: the call or the cause in brackets, then its file or object. */
static uint32_t add_subject(struct builder *builder, uint32_t node, const struct ais_sample *sample)
{
    const struct ais_file *file = ais_profile_row(builder->profile, AIS_FILES, sample->file);
    const char *object = sample_object(builder->profile, sample);
    const char *verb = sample->op ? ais_op_name(sample->op) : ais_time_cause_name(sample->cause);
    uint32_t kind = !sample->op                           ? NODE_WAIT
                    : file && file->kind >= AIS_KIND_PIPE ? NODE_STREAM
                                                          : NODE_FILE;
    char name[32];

    snprintf(name, sizeof name, "[%s%s]", sample->estimated ? "~" : "", verb);
    node = named_child(builder, node, name, sample->op ? NODE_CALL : NODE_WAIT);
    return file || *object ? named_child(builder, node, object, kind) : node;
}

/* Returns the node that has its time, or 0. */
static uint32_t add_sample(struct builder *builder, const struct ais_sample *sample)
{
    const struct ais_process *process =
        ais_profile_row(builder->profile, AIS_PROCESSES, sample->process);
    const struct call_tree_options *options = &builder->options;
    uint64_t ns = sample_weight(sample, options->kinds);

    if (options->critical && ns < sample->critical_ns)
        ns = sample->critical_ns;
    if (!ns && !(options->with_heap && sample_weight(sample, SAMPLES_OF_MEMORY)))
        return 0;

    uint32_t node = named_child(builder, 0, program_of(process), NODE_PROGRAM);
    if (builder->ranks_apart && process && process->rank >= 0) {
        char rank[24];

        snprintf(rank, sizeof rank, "[rank %d]", process->rank);
        node = named_child(builder, node, rank, NODE_PROGRAM);
    }
    node = descend(builder, node, sample->stack);
    if (sample->op || (sample->cause && (options->critical || options->kinds >> SAMPLE_WAIT & 1)))
        node = add_subject(builder, node, sample);
    add_time(builder, node, ns);
    if (node && options->survey && sample_is_idle(options->survey, sample))
        count_add(&call_tree_node(builder->tree, node)->idle_ns, ns);
    return node;
}

static void add_kernel(struct builder *builder, const struct ais_gpu_kernel *kernel)
{
    const struct ais_gpu *gpu = ais_profile_row(builder->profile, AIS_GPUS, kernel->gpu);

    if (!count_or_zero(kernel->time_ns))
        return;

    uint32_t node = named_child(builder, 0, "[gpu]", AIS_FRAME_GPU);
    if (gpu)
        node = named_child(builder, node, gpu->name, AIS_FRAME_GPU);
    add_time(builder, named_child(builder, node, kernel->name, AIS_FRAME_GPU), kernel->time_ns);
}

/* The parts of the critical path that are in no sample's critical_ns. */
static void add_rest_of_path(struct builder *builder, const struct ais_path_part *part)
{
    if (part->sample && !part->idle)
        return;

    const char *program =
        program_of(ais_profile_row(builder->profile, AIS_PROCESSES, part->process));
    uint32_t node = named_child(builder, 0, program, NODE_PROGRAM);

    add_time(builder, named_child(builder, node, part->idle ? "[idle]" : "[unknown]", NODE_WAIT),
             part->time_ns);
}

bool call_tree_build(struct call_tree *tree, const struct view *view,
                     struct call_tree_options options)
{
    size_t locations = (size_t)ais_profile_count(view->profile, AIS_LOCATIONS) + 1;
    struct builder builder = {tree, view->profile, options,
                              calloc(locations, sizeof *builder.names)};

    *tree = (struct call_tree){0};
    builder.ranks_apart = options.by_rank && view->ranks > 1;
    if (!builder.names)
        return false;
    for (ais_id i = 0; i < view_count(view, AIS_SAMPLES); i++) {
        uint32_t leaf = add_sample(&builder, view_row(view, AIS_SAMPLES, i));

        if (options.leaves)
            options.leaves[view->tables[AIS_SAMPLES].ids[i]] = leaf;
    }
    for (ais_id i = 0; options.with_gpus && i < view_count(view, AIS_GPU_KERNELS); i++)
        add_kernel(&builder, view_row(view, AIS_GPU_KERNELS, i));
    for (ais_id i = 0; options.critical && i < view_count(view, AIS_CRITICAL_PATH); i++)
        add_rest_of_path(&builder, view_row(view, AIS_CRITICAL_PATH, i));
    free(builder.names);
    return buffer_free(&builder.stack) && !builder.out_of_memory;
}

void call_tree_free(struct call_tree *tree)
{
    buffer_free(&tree->nodes);
    pool_free(&tree->names);
    index_free(&tree->index);
}
