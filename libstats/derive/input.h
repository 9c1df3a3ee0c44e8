/*
 * Reading the body of a saved profile, which may be anything. The first fault is remembered, with
 * its message: after it every call returns zeros, so readers check only now and then.
 */
#pragma once

#include <ais-stats/base.h>

struct input {
    struct gzFile_s *file;
    enum ais_status status;
    uint64_t budget;        /* bytes that may still be spent */
    uint64_t excess;        /* see SAVED_EXCESS_BYTES */
    int64_t unpacked_limit; /* for what had been read of the file when it was last worked out */
    bool looked_ahead;
};

/* Checks the header. The descriptor stays open. */
void input_open(struct input *input, int fd);

/* Checks that nothing follows and that the checksum is right. */
enum ais_status input_close(struct input *input);

/* Makes "is damaged: REASON" the fault. */
void input_refuse(struct input *input, const char *reason);

/* False, and a fault, if `count` things of `bytes` each are past the budget. */
bool input_spend(struct input *input, uint64_t count, uint64_t bytes);

/* A fault if they are past the limit on excess. */
void input_waste(struct input *input, uint64_t count, uint64_t bytes);

/* A fault if the file has unpacked to too much for its size. */
void input_check_expansion(struct input *input);

uint64_t input_varint(struct input *input);

/* 0, and a fault that names `what`, if it is over `most`. */
uint64_t input_at_most(struct input *input, uint64_t most, const char *what);

/* `text` has room for `most` bytes and a NUL. Returns its length. */
size_t input_text(struct input *input, char *text, size_t most);
