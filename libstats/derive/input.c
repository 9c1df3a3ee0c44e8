#include "derive/input.h"

#include "base/failure.h"
#include "derive/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    QUICKLY_LOADED_BYTES = 128 << 20,
};

static enum ais_status read_header(int fd)
{
    unsigned char header[SAVED_HEADER_BYTES];
    size_t length = 0;

    while (length < sizeof header) {
        ssize_t got = read(fd, header + length, sizeof header - length);

        if (got < 0 && errno != EINTR)
            return fail_errno(errno, "cannot be read");
        if (got == 0)
            break;
        length += got > 0 ? got : 0;
    }
    if (!length)
        return fail(AIS_DAMAGED, "is empty");
    if (memcmp(header, AIS_PROFILE_MAGIC, length < 8 ? length : 8) != 0)
        return fail(AIS_DAMAGED, "is not a saved profile; ais-stats -o NAME.rprof writes one");
    if (length < sizeof header)
        return fail(AIS_DAMAGED, "is cut short; copy or save it again");

    unsigned major = header[8] | header[9] << 8;
    if (major != SAVED_MAJOR)
        return fail(AIS_UNSUPPORTED, "has format version %u, and this release reads %u; upgrade",
                    major, SAVED_MAJOR);
    return AIS_OK;
}

void input_open(struct input *input, int fd)
{
    *input = (struct input){NULL, read_header(fd), SAVED_MEMORY_BYTES, 0, SAVED_EXCESS_BYTES};
    if (input->status != AIS_OK)
        return;

    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        input->status = fail_errno(errno, "cannot be read");
    } else if (!(input->file = gzdopen(copy, "r"))) {
        close(copy);
        input->status = fail_errno(ENOMEM, "cannot be read");
    }
}

void input_refuse(struct input *input, const char *reason)
{
    if (input->status == AIS_OK)
        input->status = fail(AIS_DAMAGED, "is damaged: %s; copy or save it again", reason);
}

/* After a read that gave less than it was asked for. */
static void explain_end(struct input *input, bool is_expected)
{
    int error;

    gzerror(input->file, &error);
    if (error == Z_ERRNO || error == Z_MEM_ERROR)
        input->status = fail_errno(error == Z_ERRNO ? errno : ENOMEM, "cannot be read");
    else if (error == Z_DATA_ERROR)
        input_refuse(input, "its checksum or compression is wrong");
    else if (error != Z_OK || !is_expected)
        input->status = fail(AIS_DAMAGED, "is cut short; copy or save it again");
}

enum ais_status input_close(struct input *input)
{
    if (input->status == AIS_OK && gzgetc(input->file) >= 0)
        input_refuse(input, "bytes follow its last table");
    if (input->status == AIS_OK)
        explain_end(input, true);
    if (input->file)
        gzclose(input->file);
    return input->status;
}

/* Unpacking is far quicker than loading, so a large file is checked to its end beforehand. */
static void look_ahead(struct input *input)
{
    z_off_t position = gztell(input->file);
    int64_t unpacked_limit = input->unpacked_limit;
    char ignored[32 << 10];

    input->looked_ahead = true;
    if (gzoffset(input->file) < 0)
        return;
    while (input->status == AIS_OK && gzread(input->file, ignored, sizeof ignored) > 0)
        input_check_expansion(input);
    if (input->status == AIS_OK)
        explain_end(input, true);
    if (input->status == AIS_OK && gzseek(input->file, position, SEEK_SET) < 0)
        input->status = fail_errno(errno, "cannot be read");
    input->unpacked_limit = unpacked_limit;
}

bool input_spend(struct input *input, uint64_t count, uint64_t bytes)
{
    if (input->status == AIS_OK && count > input->budget / bytes)
        input->status = fail(AIS_DAMAGED, "is past the limit of %" PRIu64 " GiB once loaded",
                             SAVED_MEMORY_BYTES >> 30);
    if (input->status == AIS_OK)
        input->budget -= count * bytes;
    if (input->status == AIS_OK && !input->looked_ahead &&
        input->budget < SAVED_MEMORY_BYTES - QUICKLY_LOADED_BYTES)
        look_ahead(input);
    return input->status == AIS_OK;
}

void input_waste(struct input *input, uint64_t count, uint64_t bytes)
{
    if (input->status != AIS_OK || !bytes)
        return;
    if (count > (SAVED_EXCESS_BYTES - input->excess) / bytes)
        input->status = fail(AIS_DAMAGED,
                             "is past the limit of %d MiB of overlong texts, repeated rows and "
                             "values that this release does not know",
                             SAVED_EXCESS_BYTES >> 20);
    input->excess += count * bytes;
}

void input_check_expansion(struct input *input)
{
    if (input->status != AIS_OK || gztell(input->file) <= input->unpacked_limit)
        return;

    /* A pipe has no offset. */
    int64_t packed = gzoffset(input->file);

    input->unpacked_limit = packed < 0 ? INT64_MAX : SAVED_EXCESS_BYTES + packed * SAVED_EXPANSION;
    if (gztell(input->file) > input->unpacked_limit)
        input->status = fail(AIS_DAMAGED, "is past a limit: it unpacks to over %d times its size",
                             SAVED_EXPANSION);
}

uint64_t input_varint(struct input *input)
{
    uint64_t value = 0;

    for (unsigned shift = 0; input->status == AIS_OK; shift += 7) {
        int byte = gzgetc(input->file);

        if (byte < 0)
            explain_end(input, false);
        else if (shift == 63 && byte > 1)
            input_refuse(input, "a number is too large");
        else if (byte < 0x80)
            return value | (uint64_t)byte << shift;
        else
            value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return 0;
}

uint64_t input_at_most(struct input *input, uint64_t most, const char *what)
{
    uint64_t value = input_varint(input);

    if (value <= most)
        return value;
    input->status = fail(AIS_DAMAGED, "is past a limit: %s is %" PRIu64 ", not at most %" PRIu64,
                         what, value, most);
    return 0;
}

size_t input_text(struct input *input, char *text, size_t most)
{
    size_t length = input_at_most(input, most, "the length of a text");

    if (length && input_spend(input, length, 1) && gzread(input->file, text, length) != (int)length)
        explain_end(input, false);
    text[input->status == AIS_OK ? length : 0] = '\0';
    if (strlen(text) != length)
        input_refuse(input, "a text holds a NUL");
    return length;
}
