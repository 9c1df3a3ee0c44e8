/*
 * The requests in flight on one queue, by the word that their completions will carry. The program
 * chooses that word, and may give it to many. A zeroed table is empty. Not for two threads at once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "platform/compiler.h"
#include "rprof/io.h"

enum request_flags {
    REQUEST_SEQUENTIAL = 1 << 0,
    REQUEST_UNALIGNED = 1 << 1,
    REQUEST_SHARES_KEY = 1 << 2, /* with a request that is not its twin */
    REQUEST_ESTIMATED = 1 << 3,  /* its result may be another's, or a guess */
    REQUEST_SPLICE = 1 << 4,     /* also reads `source` */
    REQUEST_FRAMED = 1 << 5,     /* each result includes `length` bytes that are no data */
    REQUEST_MAKES_FD = 1 << 6,
    REQUEST_MAKES_SLOT = 1 << 7, /* its result is an index among the registered files */
};

/* The length of a transfer that does not state one, or states one too great to be reached. */
#define REQUEST_ANY_LENGTH UINT32_MAX

struct request {
    uint64_t key;
    uint64_t start_ns;
    rprof_ref file;
    union {
        uint32_t length;     /* of a read or write */
        uint32_t open_flags; /* of an open */
    };
    rprof_ref source; /* of a splice */
    uint8_t op;       /* RPROF_OP_NONE for what is not I/O, such as a timeout */
    uint8_t kind;
    uint8_t other_kind; /* of `source`, or of the file that the request makes */
    uint8_t flags;
    uint32_t number; /* its own, from 1 */
    uint32_t next;
};

struct chain {
    uint32_t first;
    uint32_t last;
};

struct requests {
    struct request *nodes;
    struct chain *chains;
    uint32_t capacity;
    uint32_t used; /* nodes that were ever handed out */
    uint32_t free;
    uint32_t count;
};

enum {
    REQUESTS_LIMIT = 1 << 20,
    CHAINS_PER_NODE = 2,
};

bool requests_grow(struct requests *requests);
void requests_compare_keys(struct requests *requests, const struct chain *chain,
                           struct request *added);
struct request *requests_best_fit(const struct requests *requests, struct request *oldest,
                                  int64_t result);
void requests_clear(struct requests *requests);

ALWAYS_INLINE struct request *requests_node(const struct requests *requests, uint32_t number)
{
    return &requests->nodes[number - 1];
}

ALWAYS_INLINE struct chain *requests_chain(const struct requests *requests, uint64_t key)
{
    uint64_t hash = key * 0x9e3779b97f4a7c15 >> 32;

    return &requests->chains[hash * requests->capacity * CHAINS_PER_NODE >> 32];
}

/* An empty request, to be filled in and then inserted or discarded; NULL if the table is full. */
ALWAYS_INLINE struct request *requests_new(struct requests *requests, uint64_t key,
                                           uint64_t start_ns)
{
    uint32_t number = requests->free;

    if (likely(number))
        requests->free = requests_node(requests, number)->next;
    else if (requests->used < requests->capacity || requests_grow(requests))
        number = ++requests->used;
    else
        return NULL;

    struct request *request = requests_node(requests, number);

    *request = (struct request){.key = key, .start_ns = start_ns, .number = number};
    return request;
}

ALWAYS_INLINE void requests_discard(struct requests *requests, struct request *request)
{
    request->next = requests->free;
    requests->free = request->number;
}

ALWAYS_INLINE void requests_link(struct requests *requests, struct chain *chain, uint32_t number)
{
    *(chain->first ? &requests_node(requests, chain->last)->next : &chain->first) = number;
    chain->last = number;
}

ALWAYS_INLINE void requests_insert(struct requests *requests, struct request *request)
{
    struct chain *chain = requests_chain(requests, request->key);

    if (unlikely(chain->first))
        requests_compare_keys(requests, chain, request);
    requests_link(requests, chain, request->number);
    requests->count++;
}

/* The request that a completion most likely belongs to, good until the next change; or NULL. */
ALWAYS_INLINE struct request *requests_match(struct requests *requests, uint64_t key,
                                             int64_t result)
{
    uint32_t at = likely(requests->count) ? requests_chain(requests, key)->first : 0;

    for (; at; at = requests_node(requests, at)->next) {
        struct request *request = requests_node(requests, at);

        if (likely(request->key == key))
            return unlikely(request->flags & REQUEST_SHARES_KEY)
                       ? requests_best_fit(requests, request, result)
                       : request;
    }
    return NULL;
}

ALWAYS_INLINE void requests_remove(struct requests *requests, struct request *request)
{
    struct chain *chain = requests_chain(requests, request->key);
    uint32_t *link = &chain->first, previous = 0;

    while (unlikely(*link != request->number)) {
        previous = *link;
        link = &requests_node(requests, previous)->next;
    }
    *link = request->next;
    if (!request->next)
        chain->last = previous;
    requests_discard(requests, request);
    requests->count--;
}

static inline bool request_moves_data(const struct request *request)
{
    return request->op == RPROF_OP_READ || request->op == RPROF_OP_WRITE;
}

static inline bool request_is_on_storage(const struct request *request)
{
    return request->op != RPROF_OP_NONE &&
           (request->kind == RPROF_KIND_FILE || request->kind == RPROF_KIND_BLOCK);
}
