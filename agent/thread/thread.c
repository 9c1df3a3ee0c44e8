#include "thread/thread.h"

static const uint64_t not_started;

const uint64_t *agent_epoch = &not_started;
__thread struct thread this_thread = {.epoch = NO_EPOCH};
