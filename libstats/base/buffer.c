#include "base/buffer.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (buffer->length + length >= buffer->capacity) {
        size_t capacity = 2 * (buffer->length + length) + 64;
        char *larger = realloc(buffer->bytes, capacity);

        if (!larger) {
            buffer->out_of_memory = true;
            return;
        }
        buffer->bytes = larger;
        buffer->capacity = capacity;
    }
    if (length)
        memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->out_of_memory = true;
        return;
    }
    buffer_add(buffer, text, (size_t)length);
    free(text);
}

void buffer_add_number(struct buffer *buffer, uint64_t number, bool is_signed)
{
    char digits[24];

    snprintf(digits, sizeof digits, is_signed ? "%" PRId64 : "%" PRIu64, number);
    buffer_add_text(buffer, digits);
}

void buffer_add_printable(struct buffer *buffer, const char *text, const char *kept)
{
    while (*text) {
        const char *plain = text;

        while (*text >= ' ' && *text < 0x7f)
            text++;
        buffer_add(buffer, plain, text - plain);
        if (!*text)
            return;

        size_t length = utf8_length(text);
        if (length && (!utf8_is_control(text) || strchr(kept, *text))) {
            buffer_add(buffer, text, length);
            text += length;
        } else {
            char escape[5];

            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*text++);
            buffer_add_text(buffer, escape);
        }
    }
}

const char *buffer_text(struct buffer *buffer)
{
    if (!buffer->bytes)
        return "";
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes;
}

struct buffer *buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    return buffer;
}

bool buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    return !buffer->out_of_memory;
}
