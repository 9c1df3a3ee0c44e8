/* Following a thread's chain of frames, and naming each. */
#pragma once

#include "cpython/reader.h"

/* What remains of a chain. */
struct cpython_chain {
    uintptr_t frame;
    uintptr_t call;  /* the evaluator's record on the C stack, in the versions that keep one */
    bool is_foreign; /* not surely the calling thread's, so it may be freed while it is read */
};

/* Before 3.10 nothing points into the C stack, but each frame has a call of the evaluator. */
#define ANCHOR_BY_ORDER (UINTPTR_MAX - 1)

/* What one link of a chain was. */
struct cpython_link {
    bool has_code; /* which is then the reader's latest */
    bool is_generator;
    int32_t copy_index;
    uint64_t instruction;
    /* If a call of the evaluator began with it: an address within that call's native frame. */
    uintptr_t anchor;
};

struct cpython_chain cpython_chain_of(struct cpython_reader *reader, uintptr_t thread_state,
                                      bool is_foreign);

/* False at the end of the chain; or where it is not whole, and then some of it remains. */
bool cpython_follow(struct cpython_reader *reader, struct cpython_chain *chain,
                    struct cpython_link *link);

/* One thread has a chain in each interpreter that it has entered. Puts the innermost first. */
void cpython_order_chains(struct cpython_reader *reader, struct cpython_chain *chains,
                          unsigned count);

/* Of at most `frames` frames and their lines, at a lower price than following them. */
uint64_t cpython_chain_hash(struct cpython_reader *reader, struct cpython_chain chain,
                            unsigned frames);

/* Whether a native frame is one that ANCHOR_BY_ORDER counts. Any thread may ask. */
bool cpython_is_evaluator(struct cpython *python, uintptr_t pc, uintptr_t caller_pc);

/* What follows is about the latest code object. */

/* A hash that tells it from all others, also from those that had its address. */
uint64_t cpython_code_key(struct cpython_reader *reader);

/* Fills the reader's `name` and `path`. */
bool cpython_code_names(struct cpython_reader *reader);

static inline int32_t cpython_first_line(const struct cpython_reader *reader)
{
    return int_at(reader->code, reader->python->layout.code_first_line);
}

enum {
    LINE_HIDDEN = -1, /* the frame has not reached its first line, or is no function's */
};

/* 0 for an instruction that has no line. */
int32_t cpython_line(struct cpython_reader *reader, const struct cpython_link *link);

static inline uint64_t cpython_mix(uint64_t key, uint64_t word)
{
    key = ((key ^ word) + 1) * 0x9e3779b97f4a7c15;
    return key ^ key >> 29;
}
