/*
 * Buffered writing to any descriptor. The first failure is remembered, and reported by
 * output_close(): until then writers need not check.
 */
#pragma once

#include <ais-stats/base.h>

#include <string.h>

struct output {
    char *next;
    char *end;
    char *buffer;
    int fd;
    int error; /* an errno */
    struct z_stream_s *gzip;
};

enum ais_status output_open(struct output *output, int fd);

/* Writes what is left. The descriptor stays open. */
enum ais_status output_close(struct output *output);

/* All that follows is one gzip stream. */
void output_compress(struct output *output);

/* For a writer whose own allocation failed, say. */
void output_fail(struct output *output, int error);

/* The slow path of output_bytes(). */
void output_spill(struct output *output, const void *bytes, size_t length);

static inline void output_bytes(struct output *output, const void *bytes, size_t length)
{
    if (length > (size_t)(output->end - output->next)) {
        output_spill(output, bytes, length);
        return;
    }
    memcpy(output->next, bytes, length);
    output->next += length;
}

void output_flush(struct output *output);

/* Where up to `length` bytes, a KiB at most, may be put. The caller then advances `next`. */
static inline char *output_room(struct output *output, size_t length)
{
    if (length > (size_t)(output->end - output->next))
        output_flush(output);
    return output->next;
}

static inline void output_char(struct output *output, char character)
{
    char *at = output_room(output, 1);

    output->next = at + 1;
    *at = character;
}

static inline void output_text(struct output *output, const char *text)
{
    output_bytes(output, text, strlen(text));
}

void output_unsigned(struct output *output, uint64_t value);
void output_signed(struct output *output, int64_t value);

/* value / 10^places, exactly, with a point whatever the locale, and no trailing zeros. */
void output_decimal(struct output *output, uint64_t value, unsigned places);

void output_format(struct output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
