/*
 * Samples as a tree of names, for flame graphs. Its roots are programs and GPUs. An I/O call or a
 * wait is a child of its caller, and has the files or other objects as its children.
 */
#pragma once

#include "analysis/survey.h"
#include "base/buffer.h"
#include "base/pool.h"
#include "view/view.h"

/* The first four are those of enum ais_frame_kind. */
enum node_kind {
    NODE_PROGRAM = AIS_FRAME_MARKER + 1,
    NODE_CALL,
    NODE_FILE,
    NODE_STREAM, /* a pipe, socket, terminal or device */
    NODE_WAIT,   /* a cause of waiting, or its object */
};

struct call_node {
    uint32_t parent; /* 0 for a root; below the node's own number */
    uint32_t name;   /* in `names` */
    uint32_t kind;
    ais_id location;  /* with `by_line`, of code; else 0 */
    uint64_t self_ns; /* the time of the call, wait or GPU that it is under, and else CPU time */
    uint64_t idle_ns; /* of that, if there is a survey */
};

struct call_tree_options {
    unsigned kinds; /* a set of enum sample_kind */
    bool with_gpus;
    bool with_heap;              /* a stack that only allocated has a node too, with no time */
    bool by_line;                /* each line of a function is a node of its own */
    const struct survey *survey; /* may be NULL */
    uint32_t *leaves;            /* by sample: is given the node that has its time; may be NULL */
    bool by_rank;  /* where there are several, each rank is a node below its program */
    bool critical; /* what is of none of `kinds` counts with its time on the critical path */
};

struct call_tree {
    struct buffer nodes;
    uint32_t count;
    struct pool names;
    struct index index;
};

/* False if memory ran out. Either way it is to be freed. */
bool call_tree_build(struct call_tree *tree, const struct view *view,
                     struct call_tree_options options);
void call_tree_free(struct call_tree *tree);

/* Nodes are numbered from 1. */
static inline struct call_node *call_tree_node(const struct call_tree *tree, uint32_t number)
{
    return (struct call_node *)tree->nodes.bytes + (number - 1);
}
