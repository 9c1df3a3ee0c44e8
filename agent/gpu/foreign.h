/* Looking at what belongs to the program: its libraries, and memory that it may have freed. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct library {
    const struct link_map *object;
    uintptr_t start; /* of the mapping that holds the address */
    uintptr_t end;
};

/* The library that an address is in; zeros if it is in none. Takes the loader's lock. */
struct library library_around(const void *address);

/* A copy that fails where memcpy() would fault. */
bool foreign_read(void *to, const void *from, size_t bytes);
