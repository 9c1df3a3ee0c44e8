#include "target/ranks.h"

#include <stdlib.h>

#include "base/index.h"

struct node {
    struct ais_process *process;
    ais_id first_child;
    ais_id sibling;
    bool is_new_rank;   /* it did not just inherit its variable */
    bool is_launcher;   /* two different ranks were started below it */
    int32_t rank_below; /* one of those that were; else -1 */
};

struct tree {
    struct ais_profile *profile;
    struct node *nodes; /* by id; node 0 has no process, and is the parent of those without one */
    ais_id *order;      /* the root's tree, then each orphan's; parents before their children */
    ais_id count;
    ais_id root;
};

static void list_descendants(struct tree *tree, ais_id top, ais_id *listed)
{
    ais_id next = *listed;

    tree->order[(*listed)++] = top;
    for (; next < *listed; next++)
        for (ais_id child = tree->nodes[tree->order[next]].first_child; child;
             child = tree->nodes[child].sibling)
            tree->order[(*listed)++] = child;
}

static void arrange(struct tree *tree)
{
    ais_id listed = 0;

    profile_link_parents(tree->profile);
    tree->nodes[0].rank_below = -1;
    for (ais_id id = tree->count; id; id--) {
        struct node *node = &tree->nodes[id];

        node->process = profile_edit(tree->profile, AIS_PROCESSES, id);
        node->rank_below = -1;
        if (id == tree->root) {
            node->process->parent = 0;
            continue;
        }
        node->sibling = tree->nodes[node->process->parent].first_child;
        tree->nodes[node->process->parent].first_child = id;
    }
    list_descendants(tree, tree->root, &listed);
    for (ais_id id = tree->nodes[0].first_child; id; id = tree->nodes[id].sibling)
        list_descendants(tree, id, &listed);
}

/* A child that was cleared of its parent's variable may still have that of an outer launcher. */
static void inherit_variable(struct tree *tree, ais_id id)
{
    struct ais_process *process = tree->nodes[id].process;
    const struct ais_process *parent = tree->nodes[process->parent].process;

    if (parent && parent->rank_source > process->rank_source) {
        process->rank = parent->rank;
        process->rank_source = parent->rank_source;
    }
    /* An orphan's parent probably had the root's variable. */
    if (!parent && id != tree->root)
        parent = tree->nodes[tree->root].process;
    tree->nodes[id].is_new_rank =
        process->rank >= 0 &&
        (!parent || parent->rank != process->rank || parent->rank_source != process->rank_source);
}

static void tell_parent(struct tree *tree, const struct node *node)
{
    struct node *parent = &tree->nodes[node->process->parent];
    int32_t rank = node->is_new_rank ? node->process->rank : node->rank_below;

    parent->is_launcher |=
        node->is_launcher || (rank >= 0 && parent->rank_below >= 0 && rank != parent->rank_below);
    if (rank >= 0)
        parent->rank_below = rank;
}

static ais_id row_of_rank(const struct ais_profile *profile, int32_t rank)
{
    ais_id id = ais_profile_count(profile, AIS_RANKS);

    while (id && ((const struct ais_run *)ais_profile_row(profile, AIS_RANKS, id))->rank != rank)
        id--;
    return id;
}

static ais_id add_rank(struct tree *tree, ais_id id)
{
    const struct ais_process *first = tree->nodes[id].process;
    struct ais_run *launch = profile_edit(tree->profile, AIS_RUNS, first->run);
    struct ais_run run = {
        .key = hash_mix(launch->key, first->key),
        .host = first->host,
        .command = first->command,
        .rank = first->rank,
        .process = id,
        .start_ns = first->start_ns,
        .end_ns = first->end_ns,
    };

    launch->launcher = launch->rank < 0;
    return profile_intern(tree->profile, AIS_RANKS, &run);
}

static void place(struct tree *tree, ais_id id)
{
    const struct node *node = &tree->nodes[id];
    struct ais_process *process = node->process;
    const struct ais_process *parent = tree->nodes[process->parent].process;

    if (!parent && !node->is_new_rank)
        parent = tree->nodes[tree->root].process;
    if (parent && parent->rank >= 0) {
        process->rank = parent->rank;
        process->rank_row = parent->rank_row;
    } else if (node->is_launcher || !node->is_new_rank) {
        process->rank = -1;
    } else if (id == tree->root && !tree->nodes[0].is_launcher) {
        struct ais_run *launch = profile_edit(tree->profile, AIS_RUNS, process->run);

        launch->rank = process->rank;
    } else {
        ais_id of_lost_parent = parent ? 0 : row_of_rank(tree->profile, process->rank);

        process->rank_row = of_lost_parent ? of_lost_parent : add_rank(tree, id);
    }
}

void ranks_assign(struct ais_profile *profile, ais_id root)
{
    ais_id count = ais_profile_count(profile, AIS_PROCESSES);
    struct tree tree = {profile, calloc((size_t)count + 1, sizeof(*tree.nodes)),
                        calloc(count, sizeof(*tree.order)), count, root};

    if (!tree.nodes || !tree.order)
        profile_out_of_memory(profile);
    else
        arrange(&tree);
    if (tree.nodes && tree.order && profile_is_whole(profile)) {
        for (ais_id i = 0; i < count; i++)
            inherit_variable(&tree, tree.order[i]);
        for (ais_id i = count; i--;)
            tell_parent(&tree, &tree.nodes[tree.order[i]]);
        for (ais_id i = 0; i < count; i++)
            place(&tree, tree.order[i]);
    }
    free(tree.nodes);
    free(tree.order);
}
