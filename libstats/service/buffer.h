/* What a context asks of its buffers. All but the first need the context's `control`. */
#pragma once

#include "rprof/ring.h"
#include "segment/segment.h"
#include <ais-stats/sampling.h>

/* Whether this thread is inside some buffer's callback. */
bool buffer_is_calling_back(void);

bool buffer_may_serve(const struct ais_buffer *buffer, const struct ais_sampling *context,
                      uint32_t device);

/* The device's records go to the buffer between these two. */
enum ais_status buffer_begin(struct ais_buffer *buffer, uint32_t device);
void buffer_end(struct ais_buffer *buffer);

/* One consumer's place in a device's ring, and its exact account of what it missed. */

struct ring_cursor {
    rprof_ref device;
    bool open;        /* `end` follows the ring's head */
    uint64_t next;    /* the first ticket that has not been judged */
    uint64_t end;     /* the first that is not this consumer's */
    uint64_t dropped; /* the device's count, as last seen */
    uint64_t produced;
    uint64_t lost; /* for the consumer to take */

    /* The tickets below `doubted` were drawn before `doubted_ns`. */
    uint64_t doubted;
    uint64_t doubted_ns;
};

/* From now on the device's records are this consumer's. Earlier ones must all have been judged. */
enum ais_status cursor_open(struct ring_cursor *cursor, struct segment *segment, rprof_ref device);

/* Moves `end` up to the ring's head, if the cursor is open. */
enum ais_status cursor_follow(struct ring_cursor *cursor, struct segment *segment);

/*
 * Judges tickets below `end` until `capacity` records are copied, or one is still being written.
 * If the ring cannot be read, all of them are lost.
 */
enum ais_status cursor_take(struct ring_cursor *cursor, struct segment *segment,
                            struct rprof_record *records, size_t capacity, size_t *count);
