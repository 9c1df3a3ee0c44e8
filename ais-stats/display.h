/* Numbers and untrusted text, for people. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returned by value, so that several can stand in one printf. */
struct figure {
    char text[24];
};

/* AIS_UNKNOWN, or anything negative, is shown as "?". */
struct figure show_bytes(double bytes);
struct figure show_count(double count);
struct figure show_time(double ns);

/* Copies text, with a "?" for whatever the locale cannot print. Returns `safe`. */
char *show_text(const char *text, char *safe, size_t size);
