#include "async/requests.h"

#include <string.h>

#include "platform/kernel.h"

enum {
    FIRST_CAPACITY = 64,
    MOST_CANDIDATES = 256, /* that one completion is compared with */
    PERFECT_FIT = 3,
};

static size_t table_bytes(uint32_t capacity)
{
    return capacity * (sizeof(struct request) + CHAINS_PER_NODE * sizeof(struct chain));
}

bool requests_grow(struct requests *requests)
{
    struct requests old = *requests;
    uint32_t capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    struct request *nodes = capacity <= REQUESTS_LIMIT ? kernel_map(table_bytes(capacity)) : NULL;

    if (!nodes)
        return false;
    requests->nodes = nodes;
    requests->chains = (struct chain *)(nodes + capacity);
    requests->capacity = capacity;
    for (uint32_t i = 0; i < old.capacity * CHAINS_PER_NODE; i++) {
        for (uint32_t at = old.chains[i].first; at; at = requests_node(&old, at)->next) {
            *requests_node(requests, at) = *requests_node(&old, at);
            requests_node(requests, at)->next = 0;
            requests_link(requests, requests_chain(requests, requests_node(&old, at)->key), at);
        }
    }
    if (old.nodes)
        kernel_unmap(old.nodes, table_bytes(old.capacity));
    return true;
}

static struct request *latest_with_key(const struct requests *requests, const struct chain *chain,
                                       uint64_t key)
{
    struct request *latest = NULL;

    if (requests_node(requests, chain->last)->key == key)
        return requests_node(requests, chain->last);
    for (uint32_t at = chain->first; at; at = requests_node(requests, at)->next) {
        if (requests_node(requests, at)->key == key)
            latest = requests_node(requests, at);
    }
    return latest;
}

/* What `added` and the requests in flight with its key must be marked with. */
static unsigned doubts_about(const struct requests *requests, const struct chain *chain,
                             const struct request *added, const struct request *latest)
{
    unsigned doubts = latest->flags & (REQUEST_SHARES_KEY | REQUEST_ESTIMATED);
    unsigned compared = 0;

    if ((doubts & REQUEST_ESTIMATED) || (latest->op == added->op && latest->file == added->file))
        return doubts;
    for (uint32_t at = chain->first; at && compared < MOST_CANDIDATES; compared++) {
        const struct request *other = requests_node(requests, at);

        if (other->key == added->key && request_moves_data(other) && request_moves_data(added) &&
            (other->file != added->file || other->op != added->op))
            return REQUEST_SHARES_KEY | REQUEST_ESTIMATED;
        at = other->next;
    }
    return REQUEST_SHARES_KEY;
}

void requests_compare_keys(struct requests *requests, const struct chain *chain,
                           struct request *added)
{
    const struct request *latest = latest_with_key(requests, chain, added->key);

    if (!latest)
        return;

    unsigned doubts = doubts_about(requests, chain, added, latest);

    added->flags |= doubts;
    if ((latest->flags & doubts) == doubts)
        return;
    for (uint32_t at = chain->first; at; at = requests_node(requests, at)->next) {
        if (requests_node(requests, at)->key == added->key)
            requests_node(requests, at)->flags |= doubts;
    }
}

/* How well a result suits a request, from 0 to PERFECT_FIT. */
static unsigned fit(const struct request *request, int64_t result)
{
    if (request_moves_data(request)) {
        if (result == request->length)
            return PERFECT_FIT;
        return result > request->length ? 0 : result > 0 ? 2 : 1;
    }
    if (request->flags & (REQUEST_MAKES_FD | REQUEST_MAKES_SLOT))
        return 2;
    if (request->op == RPROF_OP_NONE)
        return result <= 0 ? PERFECT_FIT : 1;
    return result == 0 ? PERFECT_FIT : result < 0 ? 1 : 0;
}

struct request *requests_best_fit(const struct requests *requests, struct request *oldest,
                                  int64_t result)
{
    struct request *best = oldest;
    unsigned compared = 0;

    for (uint32_t at = oldest->next; at && compared < MOST_CANDIDATES; compared++) {
        struct request *other = requests_node(requests, at);

        if (fit(best, result) == PERFECT_FIT)
            break;
        if (other->key == oldest->key && fit(other, result) > fit(best, result))
            best = other;
        at = other->next;
    }
    return best;
}

void requests_clear(struct requests *requests)
{
    if (requests->count)
        memset(requests->chains, 0, requests->capacity * CHAINS_PER_NODE * sizeof(struct chain));
    requests->used = requests->free = requests->count = 0;
}
