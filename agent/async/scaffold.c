#include "async/watch.h"
#include "binding/binding.h"
#include "platform/next.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool rings_exist;
void rings_mapped(void *address, int fd, int64_t offset) {}
void rings_unmapping(void *address, size_t length) {}
void rings_closing(unsigned first, unsigned last) {}
void async_tick(void) {}
void binding_forget(void) {}
void *binding_target(const char *name, const void *caller) { return next_lookup(name); }
