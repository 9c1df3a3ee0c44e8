/* Telling text from other bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The length of the character at `text`; 0 if that is not UTF-8. */
size_t utf8_length(const char *text);

/* Whether a character would steer a terminal: C0, DEL or C1. */
static inline bool utf8_is_control(const char *text)
{
    unsigned char first = text[0];

    return first < ' ' || first == 0x7f || (first == 0xc2 && (unsigned char)text[1] < 0xa0);
}
