/* Bytes that grow at their end. Running out of memory is remembered, and the rest is dropped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty buffer. */
struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
    bool out_of_memory;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_add_number(struct buffer *buffer, uint64_t number, bool is_signed);

/* Writes \xNN for each byte that is not UTF-8 or is of a control character that is not in `kept`.
 */
void buffer_add_printable(struct buffer *buffer, const char *text, const char *kept);

/* Its bytes as a string, good until it next grows. */
const char *buffer_text(struct buffer *buffer);

/* Empties it, and returns it. */
struct buffer *buffer_clear(struct buffer *buffer);

/* False if memory ever ran out. */
bool buffer_free(struct buffer *buffer);
