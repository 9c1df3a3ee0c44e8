/* Changing what the loader has bound. All of this takes the loader's lock, and keeps errno. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Stores a word of a loaded object, even in a page that is protected. False if that is refused. */
bool rebind_word(uintptr_t *word, uintptr_t value);

/* From now on, whoever looks for the library's function of that name finds the agent's wrapper. */
bool rebind_symbol(const struct link_map *library, const char *name, void *wrapper);

/* The same for those who have found one of these functions already. */
bool rebind_references(const struct link_map *library);
