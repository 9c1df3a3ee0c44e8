/* What the kernel says of a process's memory. */
#pragma once

#include <ais-stats/memory.h>

/* Cheap, and takes none of the process's locks. False if it has no memory, or is being killed. */
bool proc_resident(int pid, struct ais_resident *resident);

/* Whether it has been sent SIGKILL. A large process takes seconds to go. */
bool proc_is_being_killed(int pid);

struct proc_sharing {
    uint64_t proportional_bytes; /* each page divided by the processes that map it */
    uint64_t anonymous_bytes;
    uint64_t private_bytes; /* of those */
};

/* Walks its page tables under its mmap lock, for some milliseconds a gibibyte. */
bool proc_sharing(int pid, struct proc_sharing *sharing);
