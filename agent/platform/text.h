/* Building strings without malloc or stdio. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Always NUL-terminated. What does not fit is dropped, and `cut` is set. */
struct text {
    char *bytes;
    size_t capacity;
    size_t length;
    bool cut;
};

struct text text_in(char *buffer, size_t capacity);
void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add_number(struct text *text, uint64_t number);
/* Sixteen digits. */
void text_add_hex(struct text *text, uint64_t number);

/* Reads a number in base 10 or 16, and moves the cursor past it. */
uint64_t text_parse_number(const char **cursor, unsigned base);
