/*
 * The combined view of CPU and I/O time as a tree of names, for flame graphs. Its roots are
 * programs and GPUs. An I/O call is a child of its caller, and has the files as its children.
 */
#pragma once

#include "base/buffer.h"
#include "base/pool.h"
#include "view/view.h"

/* The first four are those of enum ais_frame_kind. */
enum node_kind {
    NODE_PROGRAM = AIS_FRAME_MARKER + 1,
    NODE_CALL,
    NODE_FILE,
    NODE_STREAM, /* a pipe, socket, terminal or device */
};

struct call_node {
    uint32_t parent; /* 0 for a root; below the node's own number */
    uint32_t name;   /* in `names` */
    uint32_t kind;
    ais_id location; /* of its heaviest sample, or 0 */
    uint64_t location_ns;
    uint64_t self_ns; /* I/O time under a NODE_CALL, GPU time under a GPU, and else CPU time */
};

struct call_tree {
    struct buffer nodes;
    uint32_t count;
    struct pool names;
    struct index index;
};

/* False if memory ran out. Either way it is to be freed. */
bool call_tree_build(struct call_tree *tree, const struct view *view);
void call_tree_free(struct call_tree *tree);

/* Nodes are numbered from 1. */
static inline struct call_node *call_tree_node(const struct call_tree *tree, uint32_t number)
{
    return (struct call_node *)tree->nodes.bytes + (number - 1);
}
