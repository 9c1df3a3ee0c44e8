#include "python/code.h"

#include "platform/text.h"
#include "unwind/origins.h"

enum {
    /* How Python decodes a byte of a file name that is not UTF-8. */
    FIRST_ESCAPED_BYTE = 0xdc80,
    LAST_ESCAPED_BYTE = 0xdcff,
};

static void add_character(struct text *text, uint32_t character)
{
    unsigned tails = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    char bytes[4];

    if (character >= FIRST_ESCAPED_BYTE && character <= LAST_ESCAPED_BYTE)
        tails = 0;
    bytes[0] = (char)(tails ? 0xff80 >> tails | character >> 6 * tails : character);
    for (unsigned i = 1; i <= tails; i++)
        bytes[i] = (char)(0x80 | (character >> 6 * (tails - i) & 0x3f));
    text_add_bytes(text, bytes, 1 + tails);
}

/* As UTF-8, cut to fit. */
static bool read_string(struct python_reader *reader, uintptr_t object, struct text text)
{
    const struct python_layout *layout = reader->interpreter->layout;
    uint8_t header[STRING_STATE + 1];

    if (!window_read(&reader->window, header, object, sizeof(header)))
        return false;

    unsigned state = header[STRING_STATE], width = state >> STRING_WIDTH_SHIFT & 7;
    uintptr_t at = object + (state & STRING_ASCII ? layout->ascii_content : layout->wide_content);

    if (!(state & STRING_COMPACT) || (width != 1 && width != 2 && width != 4))
        return false;
    for (uint64_t left = word_at(header, OBJECT_LENGTH); left && !text.cut; left--, at += width) {
        uint32_t character = 0;

        if (!window_read(&reader->window, &character, at, width))
            return false;
        add_character(&text, character);
    }
    return true;
}

/* The functions of one file share its path. */
static rprof_ref publish_path(struct python_reader *reader)
{
    uint64_t key = memo_mix_text(RPROF_TEXT, reader->path);
    rprof_ref ref;

    if (memo_get(reader->memo, key, &ref, sizeof(ref)))
        return ref;
    ref = writer_text(reader->writer, reader->path, strlen(reader->path), NEED_ROW);
    if (ref)
        memo_put(reader->memo, key, &ref, sizeof(ref));
    return ref;
}

/* By its texts, so that code which is compiled again and again has one origin. */
static rprof_ref publish_function(struct python_reader *reader)
{
    const struct python_layout *layout = reader->interpreter->layout;
    struct rprof_origin origin = {
        .kind = RPROF_ORIGIN_INTERPRETER,
        .first_line = int_at(reader->code, layout->code_first_line),
    };
    rprof_ref ref;

    window_close(&reader->window);
    if (!read_string(reader, word_at(reader->code, layout->code_file),
                     text_in(reader->path, sizeof(reader->path))) ||
        !read_string(reader, word_at(reader->code, layout->code_name),
                     text_in(reader->name, sizeof(reader->name))))
        return 0;

    uint64_t key = memo_mix_text(memo_mix_text(origin.first_line, reader->path), reader->name);

    if (memo_get(reader->memo, key, &ref, sizeof(ref)))
        return ref;
    origin.path = publish_path(reader);
    origin.name = writer_text(reader->writer, reader->name, strlen(reader->name), NEED_ROW);
    ref = origin.path && origin.name ? origin_publish(reader->writer, &origin) : 0;
    if (ref)
        memo_put(reader->memo, key, &ref, sizeof(ref));
    return ref;
}

bool code_read(struct python_reader *reader, uintptr_t address)
{
    reader->code_address = address;
    return peek_bytes(&reader->peek, reader->code, address, sizeof(reader->code)) &&
           word_at(reader->code, OBJECT_TYPE) == reader->interpreter->code_type;
}

/*
 * Code that is freed leaves its address, and often those of its strings, to the next that is
 * compiled. So the key has the hash that Python keeps in the name, which it has interned.
 */
static uint64_t code_key(struct python_reader *reader)
{
    const struct python_layout *layout = reader->interpreter->layout;
    uintptr_t name = word_at(reader->code, layout->code_name);
    uint64_t key = memo_mix(reader->code_address, word_at(reader->code, layout->code_file));

    key = memo_mix(key, word_at(reader->code, layout->code_line_table));
    key = memo_mix(key, word_at(reader->code, OBJECT_LENGTH) +
                            ((uint64_t)int_at(reader->code, layout->code_first_line) << 32));
    return memo_mix(memo_mix(key, name), peek_word(&reader->peek, name + STRING_HASH));
}

bool code_frame(struct python_reader *reader, int64_t index, struct frame *frame)
{
    const struct python_layout *layout = reader->interpreter->layout;
    uint64_t function_key = code_key(reader), line_key = memo_mix(function_key, index);

    if (likely(memo_get(reader->memo, line_key, frame, sizeof(*frame))))
        return true;

    *frame = (struct frame){0};
    if (!memo_get(reader->memo, function_key, &frame->origin, sizeof(frame->origin)))
        frame->origin = publish_function(reader);
    if (!frame->origin)
        return false;
    frame->address =
        python_line(layout, &reader->window, word_at(reader->code, layout->code_line_table),
                    int_at(reader->code, layout->code_first_line), index);
    memo_put(reader->memo, function_key, &frame->origin, sizeof(frame->origin));
    memo_put(reader->memo, line_key, frame, sizeof(*frame));
    return true;
}
