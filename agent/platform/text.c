#include "platform/text.h"

#include <string.h>

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.bytes = buffer, .capacity = capacity};
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    size_t room = text->capacity - 1 - text->length;

    if (length > room) {
        length = room;
        text->cut = true;
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static void add_digits(struct text *text, uint64_t number, unsigned base, size_t at_least)
{
    char digits[20];
    size_t count = 0;

    for (; number || count < at_least; number /= base)
        digits[sizeof(digits) - ++count] = "0123456789abcdef"[number % base];
    text_add_bytes(text, digits + sizeof(digits) - count, count);
}

void text_add_number(struct text *text, uint64_t number)
{
    add_digits(text, number, 10, 1);
}

void text_add_hex(struct text *text, uint64_t number)
{
    add_digits(text, number, 16, 16);
}

static unsigned digit_value(char character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    character |= 'a' - 'A';
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : 16;
}

uint64_t text_parse_number(const char **cursor, unsigned base)
{
    uint64_t number = 0;

    for (; digit_value(**cursor) < base; ++*cursor)
        number = number * base + digit_value(**cursor);
    return number;
}
