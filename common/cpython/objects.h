/* Strings, dictionaries and attributes. Each may be given any address. */
#pragma once

#include "cpython/reader.h"

/* As UTF-8, cut to fit. False, and "", if it is no string. */
bool cpython_string(struct cpython_reader *reader, uintptr_t object, char *text, size_t capacity);

/* These return 0 if there is none. Keys are strings, and only the first few hundred are seen. */
uintptr_t cpython_type(struct cpython_reader *reader, uintptr_t object);
uintptr_t cpython_item(struct cpython_reader *reader, uintptr_t dict, const char *key);
uintptr_t cpython_attribute(struct cpython_reader *reader, uintptr_t object, const char *name);

/* Of an int from 1 to 2 ** 30. */
int cpython_small_number(struct cpython_reader *reader, uintptr_t object);
