/*
 * The requests in flight on one queue, by the word that their completions will carry. The program
 * chooses that word, and may give it to many. A zeroed table is empty. Not for two threads at once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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

struct request {
    uint64_t key;
    uint64_t start_ns;
    rprof_ref file;
    union {
        uint32_t length;     /* of a read or write */
        uint32_t open_flags; /* of an open */
    };
    rprof_ref source; /* of a splice */
    uint8_t op; /* RPROF_OP_NONE for what is not I/O, such as a timeout */
    uint8_t kind;
    uint8_t other_kind; /* of `source`, or of the file that the request makes */
    uint8_t flags;
    uint32_t next;
};

struct chain {
    uint32_t first; /* requests are numbered from 1 */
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
};

/* False if the table is full. */
bool requests_add(struct requests *requests, const struct request *request);

/* The request that a completion most likely belongs to, good until the next change; or NULL. */
struct request *requests_match(struct requests *requests, uint64_t key, int64_t result);

void requests_remove(struct requests *requests, struct request *request);
void requests_clear(struct requests *requests);

static inline bool request_moves_data(const struct request *request)
{
    return request->op == RPROF_OP_READ || request->op == RPROF_OP_WRITE;
}

static inline bool request_is_on_storage(const struct request *request)
{
    return request->op != RPROF_OP_NONE &&
           (request->kind == RPROF_KIND_FILE || request->kind == RPROF_KIND_BLOCK);
}
