#include "base/output.h"

#include "base/failure.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BUFFER_BYTES = 64 * 1024,
    MOST_DIGITS = 20,
    GZIP_WINDOW_BITS = 15 + 16,
    GZIP_MEMORY_LEVEL = 8,
};

enum ais_status output_open(struct output *output, int fd)
{
    char *buffer = malloc(BUFFER_BYTES);

    if (!buffer)
        return fail_errno(ENOMEM, "cannot write the report");
    *output = (struct output){buffer, buffer + BUFFER_BYTES, buffer, fd};
    return AIS_OK;
}

void output_fail(struct output *output, int error)
{
    if (!output->error)
        output->error = error;
}

/* 0 or an errno. */
static int write_all(int fd, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(fd, bytes, length);

        if (written > 0) {
            bytes += written;
            length -= written;
        } else if (written == 0) {
            return ENOSPC;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/*
 * A closed pipe and RLIMIT_FSIZE each raise a signal that would end the caller. It goes to this
 * thread, so it is blocked here and then taken back, unless the caller already had one waiting.
 */
static void send_bytes(struct output *output, const char *bytes, size_t length)
{
    sigset_t fatal;
    sigset_t mask;
    sigset_t waiting;

    if (output->error || !length)
        return;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &mask);
    sigpending(&waiting);

    output->error = write_all(output->fd, bytes, length);

    int raised = output->error == EFBIG ? SIGXFSZ : SIGPIPE;
    if (output->error && !sigismember(&waiting, raised)) {
        sigdelset(&fatal, raised == SIGPIPE ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void flush(struct output *output, int gzip_step)
{
    size_t length = output->next - output->buffer;
    z_stream *gzip = output->gzip;
    char packed[16 * 1024];

    output->next = output->buffer;
    if (!gzip) {
        send_bytes(output, output->buffer, length);
        return;
    }
    gzip->next_in = (Bytef *)output->buffer;
    gzip->avail_in = length;
    do {
        gzip->next_out = (Bytef *)packed;
        gzip->avail_out = sizeof packed;
        deflate(gzip, gzip_step);
        send_bytes(output, packed, sizeof packed - gzip->avail_out);
    } while (!gzip->avail_out);
}

void output_flush(struct output *output)
{
    flush(output, Z_NO_FLUSH);
}

void output_compress(struct output *output)
{
    z_stream *gzip = calloc(1, sizeof *gzip);

    output_flush(output);
    if (gzip && deflateInit2(gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                             Z_DEFAULT_STRATEGY) == Z_OK) {
        output->gzip = gzip;
    } else {
        free(gzip);
        output_fail(output, ENOMEM);
    }
}

enum ais_status output_close(struct output *output)
{
    flush(output, Z_FINISH);
    if (output->gzip)
        deflateEnd(output->gzip);
    free(output->gzip);
    free(output->buffer);
    return output->error ? fail_errno(output->error, "cannot write the report") : AIS_OK;
}

void output_spill(struct output *output, const void *bytes, size_t length)
{
    while (length) {
        size_t room = output->end - output->next;
        size_t part = length < room ? length : room;

        output->next = mempcpy(output->next, bytes, part);
        bytes = (const char *)bytes + part;
        length -= part;
        if (length)
            output_flush(output);
    }
}

void output_decimal(struct output *output, uint64_t value, unsigned places)
{
    char digits[32];
    char *end = digits + sizeof digits;
    char *first = end;

    for (; places; places--, value /= 10)
        if (value % 10 || first != end)
            *--first = (char)('0' + value % 10);
    if (first != end)
        *--first = '.';
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    output_bytes(output, first, end - first);
}

void output_unsigned(struct output *output, uint64_t value)
{
    size_t length = 1;

    for (uint64_t power = 10; length < MOST_DIGITS && value >= power; power *= 10)
        length++;

    char *first = output_room(output, length);
    output->next = first + length;
    for (; length--; value /= 10)
        first[length] = (char)('0' + value % 10);
}

void output_signed(struct output *output, int64_t value)
{
    if (value < 0)
        output_char(output, '-');
    output_unsigned(output, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void output_format(struct output *output, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        output_fail(output, ENOMEM);
        return;
    }
    output_bytes(output, text, length);
    free(text);
}
