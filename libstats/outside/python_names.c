/*
 * Until 3.14, CPython does not tell the kernel the names of its threads. A thread begins by calling
 * a method of its threading.Thread, so a pointer to that lies near the base of its stack. The
 * object is known by its attribute `_native_id`, which must be the thread's id.
 */
#include <stdio.h>
#include <string.h>

#include "outside/subject.h"
#include "rprof/names.h"

enum {
    WORD = sizeof(uint64_t),
    CHUNK_WORDS = 512,
    SEARCHED_CHUNKS = 64, /* thread-local storage comes first */
    MOST_CANDIDATES = 256,
    MOST_ATTRIBUTES = 128,
    LONGEST_NAME = 128,

    /* Offsets that are the same from 3.8 to 3.13. */
    OBJECT_TYPE = 8,
    OBJECT_MANAGED_DICT = -24,
    OBJECT_MANAGED_VALUES = -32,
    OBJECT_INLINE_VALUES = 16,
    TYPE_FLAGS = 168,
    TYPE_DICT_OFFSET = 288,
    DICT_KEYS = 32,
    DICT_VALUES = 40,
    INTEGER_DIGIT = 24,

    IS_HEAP_TYPE = 1 << 9,
    STRING_COMPACT = 1 << 5,
    STRING_ASCII = 1 << 6,
};

struct python {
    const struct subject *subject;
    unsigned minor;
};

/* An object's attributes. Objects of one class share their keys, and keep the values apart. */
struct attributes {
    uint64_t keys;
    uint64_t values; /* 0 if they are beside the keys */
};

static unsigned minor_version(const struct code_map *code)
{
    unsigned minor;

    for (uint32_t i = 0; i < code->count; i++) {
        const char *name = base_name(code->regions[i].path);

        if (sscanf(name, "python3.%u", &minor) == 1 || sscanf(name, "libpython3.%u", &minor) == 1)
            return minor;
    }
    return 0;
}

static struct attributes attributes_of(struct python python, uint64_t object, uint64_t type)
{
    const struct subject *subject = python.subject;
    uint64_t header = python.minor >= 13 ? WORD : 0; /* of the values */
    uint64_t dict = subject_word(
        subject, object + (python.minor >= 11 ? (uint64_t)OBJECT_MANAGED_DICT
                                              : subject_word(subject, type + TYPE_DICT_OFFSET)));

    if (dict && !(dict & 1)) {
        uint64_t values = subject_word(subject, dict + DICT_VALUES);

        return (struct attributes){subject_word(subject, dict + DICT_KEYS),
                                   values ? values + header : 0};
    }
    if (python.minor < 11)
        return (struct attributes){0};

    uint64_t keys = subject_word(subject, type + (python.minor == 11 ? 872 : 880));

    if (python.minor == 11)
        return (struct attributes){keys, subject_word(subject, object + OBJECT_MANAGED_VALUES)};
    return (struct attributes){keys, python.minor == 12 ? dict + 1
                                                        : object + OBJECT_INLINE_VALUES + WORD};
}

static char *add_character(char *text, uint32_t character)
{
    unsigned tails = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

    *text++ = (char)(tails ? 0xff80 >> tails | character >> 6 * tails : character);
    while (tails--)
        *text++ = (char)(0x80 | (character >> 6 * tails & 0x3f));
    return text;
}

/* As UTF-8, cut to fit; "" if it is no string. */
static void read_string(struct python python, uint64_t object, char text[static LONGEST_NAME])
{
    struct {
        uint64_t references, type, length, hash;
        uint8_t state;
        uint8_t rest[4 * LONGEST_NAME];
    } string = {0};

    subject_read(python.subject, object, &string, sizeof(string));

    size_t width = string.state >> 2 & 7;
    size_t start = string.state & STRING_ASCII ? (python.minor >= 12 ? 40 : 48)
                                               : (python.minor >= 12 ? 56 : 72);
    char *end = text;

    for (size_t i = 0; string.state & STRING_COMPACT && width <= 4 && i < string.length &&
                       end < text + LONGEST_NAME - 16;
         i++) {
        uint32_t character = 0;

        memcpy(&character, (uint8_t *)&string + start + i * width, width);
        end = add_character(end, character);
    }
    *end = '\0';
}

/* The attribute's value, or 0. */
static uint64_t look_up(struct python python, struct attributes attributes, const char *name)
{
    uint64_t header[5] = {0}, entries, count, entry_bytes = 3 * (uint64_t)WORD, key_at = WORD;
    char key[LONGEST_NAME];

    subject_read(python.subject, attributes.keys, header, sizeof(header));
    if (python.minor < 11) {
        count = header[4];
        entries = attributes.keys + 40 + header[1] * (header[1] > 0xff ? 2 : 1);
    } else {
        count = header[3];
        entries = attributes.keys + 32 + (UINT64_C(1) << (header[1] >> 8 & 31));
        if (header[1] >> 16 & 0xff) { /* all keys are strings, and need no hash beside them */
            entry_bytes -= WORD;
            key_at = 0;
        }
    }
    for (uint64_t i = 0; count <= MOST_ATTRIBUTES && i < count; i++) {
        uint64_t at = entries + i * entry_bytes + key_at;

        read_string(python, subject_word(python.subject, at), key);
        if (strcmp(key, name) == 0)
            return subject_word(python.subject,
                                attributes.values ? attributes.values + i * WORD : at + WORD);
    }
    return 0;
}

static const char *name_if_thread(struct python python, uint64_t object, int tid)
{
    const struct subject *subject = python.subject;
    uint64_t type = subject_word(subject, object + OBJECT_TYPE);
    char name[LONGEST_NAME];

    if (!type || !(subject_word(subject, type + TYPE_FLAGS) & IS_HEAP_TYPE))
        return NULL;

    struct attributes attributes = attributes_of(python, object, type);
    uint64_t id = look_up(python, attributes, "_native_id");

    if (!id || (int)subject_word(subject, id + INTEGER_DIGIT) != tid)
        return NULL;
    read_string(python, look_up(python, attributes, "_name"), name);
    return *name ? profile_text(subject->profile, name) : NULL;
}

const char *subject_python_name(struct subject *subject, const struct task *task)
{
    struct python python = {subject, minor_version(&subject->code)};
    bool is_known = python.minor >= 8 && python.minor <= 13;
    uint64_t words[CHUNK_WORDS], base = is_known ? subject_stack_base(subject, task->tid) : 0;
    unsigned candidates = 0;

    if (!base)
        return NULL;

    const char *name = name_if_thread(python, subject_word(subject, base - subject->python_depth),
                                      task->inner_tid);

    for (uint64_t chunk = 1; !name && chunk <= SEARCHED_CHUNKS; chunk++) {
        if (subject_read(subject, base - chunk * sizeof(words), words, sizeof(words)) !=
            sizeof(words))
            break;
        for (size_t i = CHUNK_WORDS; !name && i-- > 0;) {
            if (words[i] < UINT16_MAX || words[i] % 16 || words[i] >> 48)
                continue;
            if (++candidates > MOST_CANDIDATES)
                return NULL;
            if ((name = name_if_thread(python, words[i], task->inner_tid)))
                subject->python_depth = chunk * sizeof(words) - i * WORD;
        }
    }
    return name;
}
