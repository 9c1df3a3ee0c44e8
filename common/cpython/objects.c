#include "cpython/objects.h"

#include CPYTHON_MEMORY

enum {
    WORD = sizeof(uint64_t),
    MOST_KEYS = 256,
    LONGEST_KEY = 32,
    LONGEST_CHARACTER = 4,

    /* How Python decodes a byte of a file name that is not UTF-8. */
    FIRST_ESCAPED_BYTE = 0xdc80,
    LAST_ESCAPED_BYTE = 0xdcff,

    /* A type's flags. */
    HAS_INLINE_VALUES = 1 << 2,
    HAS_MANAGED_DICT = 1 << 4,
    IS_HEAP_TYPE = 1 << 9,
};

/* Objects of one class share their keys, and keep the values apart. */
struct entries {
    uintptr_t keys;
    uintptr_t values; /* 0 if they are beside the keys */
};

size_t cpython_copy_some(struct cpython_reader *reader, void *to, uintptr_t address, size_t bytes)
{
    /* Most of what is no pointer is a small number. */
    if (address <= UINT16_MAX)
        return 0;
    reader->copies++;
    return cpython_memory_copy(reader->memory, to, address, bytes);
}

bool cpython_copy(struct cpython_reader *reader, void *to, uintptr_t address, size_t bytes)
{
    return cpython_copy_some(reader, to, address, bytes) == bytes;
}

uint64_t cpython_word(struct cpython_reader *reader, uintptr_t address)
{
    uint64_t word;

    return cpython_copy(reader, &word, address, sizeof(word)) ? word : 0;
}

static char *add_character(char *text, uint32_t character)
{
    unsigned tails = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

    if (character >= FIRST_ESCAPED_BYTE && character <= LAST_ESCAPED_BYTE)
        tails = 0;
    *text++ = (char)(tails ? 0xff80 >> tails | character >> 6 * tails : character);
    while (tails--)
        *text++ = (char)(0x80 | (character >> 6 * tails & 0x3f));
    return text;
}

bool cpython_string(struct cpython_reader *reader, uintptr_t object, char *text, size_t capacity)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uint8_t *buffer = reader->buffer;
    size_t copied = cpython_copy_some(reader, buffer, object, sizeof(reader->buffer) / 4);
    unsigned state = (unsigned)int_at(buffer, layout->object_header + STRING_STATE) >>
                     layout->string_width_shift;
    size_t width = state & STRING_WIDTH;
    size_t at = state & STRING_ASCII ? layout->ascii_content : layout->wide_content;
    char *end = text;

    *text = '\0';
    if (copied < at || !(state & STRING_COMPACT) || (width != 1 && width != 2 && width != 4))
        return false;
    for (uint64_t left = word_at(buffer, layout->object_header + OBJECT_LENGTH);
         left && end + LONGEST_CHARACTER < text + capacity; left--, at += width) {
        uint32_t character = 0;

        if (at + width > copied) {
            object += at;
            at = 0;
            copied = cpython_copy_some(reader, buffer, object, sizeof(reader->buffer));
        }
        if (width > copied) {
            *text = '\0';
            return false;
        }
        memcpy(&character, buffer + at, width);
        end = add_character(end, character);
    }
    *end = '\0';
    return true;
}

uintptr_t cpython_type(struct cpython_reader *reader, uintptr_t object)
{
    return cpython_word(reader, object + reader->python->layout.object_header + OBJECT_TYPE);
}

static uintptr_t look_up(struct cpython_reader *reader, struct entries entries, const char *name)
{
    uint64_t header[5], first, count, entry_bytes = 3 * (uint64_t)WORD, key_at = WORD;
    char key[LONGEST_KEY];

    if (!cpython_copy(reader, header, entries.keys, sizeof(header)))
        return 0;
    if (reader->python->layout.minor < 11) {
        count = header[4];
        first = entries.keys + 40 + header[1] * (header[1] > 0xff ? 2 : 1);
    } else {
        count = header[3];
        first = entries.keys + 32 + (UINT64_C(1) << (header[1] >> 8 & 31));
        if (header[1] >> 16 & 0xff) { /* all keys are strings, and need no hash beside them */
            entry_bytes -= WORD;
            key_at = 0;
        }
    }
    for (uint64_t i = 0; count <= MOST_KEYS && i < count; i++) {
        uint64_t at = first + i * entry_bytes + key_at;

        if (cpython_string(reader, cpython_word(reader, at), key, sizeof(key)) &&
            strcmp(key, name) == 0)
            return cpython_word(reader, entries.values ? entries.values + i * WORD : at + WORD);
    }
    return 0;
}

/* From 3.13 an array of values starts with its size. */
static uintptr_t first_value(const struct cpython_layout *layout, uintptr_t values)
{
    return values && layout->minor >= 13 ? values + WORD : values;
}

uintptr_t cpython_item(struct cpython_reader *reader, uintptr_t dict, const char *key)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t parts[2];

    if (!cpython_copy(reader, parts, dict + layout->object_header + DICT_KEYS, sizeof(parts)))
        return 0;
    return look_up(reader, (struct entries){parts[0], first_value(layout, parts[1])}, key);
}

uintptr_t cpython_attribute(struct cpython_reader *reader, uintptr_t object, const char *name)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t type = cpython_type(reader, object), values = 0;
    uint64_t flags = cpython_word(reader, type + layout->object_header + TYPE_FLAGS);

    if (!(flags & IS_HEAP_TYPE))
        return 0;
    if (layout->minor < 11 || !(flags & HAS_MANAGED_DICT)) {
        uint64_t offset = cpython_word(reader, type + layout->object_header + TYPE_DICT_OFFSET);

        return offset ? cpython_item(reader, cpython_word(reader, object + offset), name) : 0;
    }

    /* A managed dictionary lies before the object, and is made only when it is asked for. */
    uintptr_t dict =
        cpython_word(reader, object - (uint64_t)(layout->free_threaded ? 1 : 3) * WORD);

    if (dict && !(dict & 1))
        return cpython_item(reader, dict, name);
    if (layout->minor == 11)
        values = cpython_word(reader, object - 4 * (uint64_t)WORD);
    else if (layout->minor == 12)
        values = dict ? dict + 1 : 0;
    else if (flags & HAS_INLINE_VALUES)
        values = object + cpython_word(reader, type + layout->object_header + TYPE_OBJECT_BYTES);
    if (!values)
        return 0;
    return look_up(reader,
                   (struct entries){cpython_word(reader, type + layout->type_shared_keys),
                                    first_value(layout, values)},
                   name);
}

int cpython_small_number(struct cpython_reader *reader, uintptr_t object)
{
    return (int)cpython_word(reader, object + reader->python->layout.object_header + WORD);
}
