#include "gpu/hsa/code.h"

#include <fcntl.h>
#include <string.h>

#include "gpu/library.h"
#include "gpu/records.h"
#include "platform/kernel.h"
#include "platform/memory.h"
#include "platform/record_locks.h"
#include "platform/text.h"
#include "publish/gaps.h"
#include "thread/thread.h"
#include "unwind/origins.h"

enum {
    MAX_IMAGE_BYTES = 16 << 20,
};

static const char file_scheme[] = "file://";

static struct gap code_lost = {
    "gpu-code-unavailable",
    "GPU samples fell in a code object that is in no file, and that was freed or is too large to "
    "copy, so they have no kernel or line. Launch with --gpu-sampling, or load it from a file.",
};

/* Replaces the URI by the plain path, and returns the offset within that file. */
static uint64_t decode_file_uri(char *uri)
{
    const char *from = uri + strlen(file_scheme);
    uint64_t offset = 0;

    for (; *from && *from != '#'; from++) {
        if (from[0] == '%' && from[1] && from[2]) {
            const char digits[] = {from[1], from[2], '\0'}, *cursor = digits;

            *uri++ = (char)text_parse_number(&cursor, 16);
            from += 2;
        } else {
            *uri++ = *from;
        }
    }
    if (strncmp(from, "#offset=", strlen("#offset=")) == 0) {
        from += strlen("#offset=");

        bool hexadecimal = from[0] == '0' && from[1] == 'x';

        from += hexadecimal ? 2 : 0;
        offset = text_parse_number(&from, hexadecimal ? 16 : 10);
    }
    *uri = '\0';
    return offset;
}

static BULK char start[RPROF_FINGERPRINT_BYTES + 1];

static uint64_t fingerprint_of_file(const char *path)
{
    long fd = record_locks_open(AT_FDCWD, path);
    long bytes = fd < 0 ? fd : kernel(SYS_pread64, fd, start, RPROF_FINGERPRINT_BYTES, 0);

    record_locks_close(fd);
    return bytes > 0 ? rprof_fingerprint(start, bytes) : 0;
}

static uint64_t fingerprint_of(const struct code_source *source)
{
    size_t bytes = source->image_bytes < sizeof(start) ? source->image_bytes : sizeof(start);

    return memory_read(start, (uintptr_t)source->image, bytes) ? rprof_fingerprint(start, bytes)
                                                               : 0;
}

/* Turns the URI into an origin's path. False if it names no file that is still there. */
static bool find_file(struct code_source *source)
{
    if (strncmp(source->uri, file_scheme, strlen(file_scheme)) != 0)
        return false;

    uint64_t offset = decode_file_uri(source->uri);
    struct text path = {source->uri, sizeof(source->uri), strlen(source->uri)};

    source->fingerprint = fingerprint_of_file(source->uri);
    if (!source->fingerprint)
        return false;
    if (offset) {
        text_add(&path, "#offset=");
        text_add_number(&path, offset);
        text_add(&path, "&size=");
        text_add_number(&path, source->image_bytes);
    }
    return !path.cut;
}

void source_open(struct code_source *source, bool copy_now)
{
    source->in_file = find_file(source);
    if (source->in_file)
        return;
    source->fingerprint = fingerprint_of(source);
    if (!copy_now || source->image_bytes > MAX_IMAGE_BYTES)
        return;

    void *copy = kernel_map(source->image_bytes);

    source->copied = copy && memory_read(copy, (uintptr_t)source->image, source->image_bytes);
    if (source->copied)
        source->image = copy;
    else if (copy)
        kernel_unmap(copy, source->image_bytes);
}

void source_close(struct code_source *source)
{
    if (source->copied)
        kernel_unmap((void *)source->image, source->image_bytes);
}

static rprof_ref publish_image(const struct code_source *source)
{
    if (source->image_bytes > MAX_IMAGE_BYTES || !source->fingerprint ||
        fingerprint_of(source) != source->fingerprint)
        return 0;

    void *image = segment_records(RPROF_GPU_IMAGES, 1, source->image_bytes, NEED_ROW);

    return image && memory_read(image, (uintptr_t)source->image, source->image_bytes)
               ? segment_ref(image)
               : 0;
}

rprof_ref source_origin(struct code_source *source)
{
    struct rprof_origin origin = {.kind = RPROF_ORIGIN_GPU, .fingerprint = source->fingerprint};

    if (source->published)
        return source->origin;
    source->published = true;
    if (!source->in_file) {
        origin.image = publish_image(source);
        origin.image_bytes = source->image_bytes;
        if (!origin.image) {
            gap_add(&code_lost, 1);
            return 0;
        }
    }
    origin.path = gpu_text(source->in_file ? source->uri : "[code object in memory]", NEED_ROW);

    struct writer *writer = agent_writer();

    if (writer) {
        source->origin = origin_publish(writer, &origin);
        writer_leave(writer);
    }
    return source->origin;
}
