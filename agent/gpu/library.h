/* Finding the vendor library that a call came from. */
#pragma once

#include <link.h>

struct library {
    const struct link_map *object;
    uintptr_t start; /* of the mapping that holds the address */
    uintptr_t end;
};

/* The library that an address is in; zeros if it is in none. Takes the loader's lock. */
struct library library_around(const void *address);
