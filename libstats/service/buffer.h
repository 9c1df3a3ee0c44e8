/* What a context asks of its buffers. All but the first need the context's `control`. */
#pragma once

#include <ais-stats/sampling.h>

/* Whether this thread is inside some buffer's callback. */
bool buffer_is_calling_back(void);

bool buffer_may_serve(const struct ais_buffer *buffer, const struct ais_sampling *context,
                      uint32_t device);

/* The device's records go to the buffer between these two. */
enum ais_status buffer_begin(struct ais_buffer *buffer, uint32_t device);
void buffer_end(struct ais_buffer *buffer);
