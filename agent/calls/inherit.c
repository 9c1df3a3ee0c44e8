/* The value is a list of DEVICE:INODE:LENGTH:PATH, with nothing between its items. */
#include "calls/inherit.h"

#include <string.h>

#include "calls/facts.h"
#include "calls/table.h"
#include "platform/text.h"

#define INHERITED_PATHS "AIS_STATS_PATHS"

enum {
    PASSED_DESCRIPTORS = 64,
    SHELL_DESCRIPTORS = 10,
    PASSED_PATH_BYTES = 512,
};

static bool kernel_calls_it(int fd, const char *path, size_t length)
{
    char name[PASSED_PATH_BYTES];

    return facts_link(fd, name, sizeof(name)) == length && memcmp(name, path, length) == 0;
}

/* A vfork child may have moved the file to a standard descriptor and closed the one in the table.
 */
static int present_descriptor(const struct descriptor *entry, struct facts *facts)
{
    const int candidates[] = {entry->fd, 0, 1, 2};

    for (size_t i = 0; i < countof(candidates); i++) {
        if (facts_ask(candidates[i], facts) && facts->device == entry->device &&
            (entry->inode ? facts->inode == entry->inode : i == 0))
            return candidates[i];
    }
    return -1;
}

static void add_item(struct text *text, const struct facts *facts, const char *path, size_t length)
{
    const uint64_t numbers[] = {facts->device, facts->inode, length};

    if (text->length + length + 64 > text->capacity)
        return;
    for (size_t i = 0; i < countof(numbers); i++) {
        text_add_number(text, numbers[i]);
        text_add(text, ":");
    }
    text_add_bytes(text, path, length);
}

static void pass_on_known(struct text *text, const struct descriptor *entry)
{
    size_t length = entry->path_length;
    const char *path = descriptor_path(entry, length);
    struct facts facts;

    if (!kind_is_storage(entry->kind) || !length || length >= PASSED_PATH_BYTES)
        return;

    int fd = present_descriptor(entry, &facts);

    if (fd >= 0 && !kernel_calls_it(fd, path, length))
        add_item(text, &facts, path, length);
}

/* For a descriptor that this image inherited and never used, as under env or nice. */
static void pass_on_unused(struct text *text, int fd)
{
    struct facts facts;
    size_t length;
    const char *path = facts_ask(fd, &facts) ? inherited_path(&facts, &length) : NULL;

    if (path)
        add_item(text, &facts, path, length);
}

size_t io_paths_for_exec(char *buffer, size_t capacity)
{
    struct text text = text_in(buffer, capacity);
    bool has_inherited = agent_setting(INHERITED_PATHS) != NULL;

    text_add(&text, INHERITED_PATHS "=");

    size_t empty = text.length;

    for (int fd = 0; fd < PASSED_DESCRIPTORS; fd++) {
        const struct descriptor *entry = (unsigned)fd < table_end() ? descriptor_entry(fd) : NULL;

        if (entry && entry->generation)
            pass_on_known(&text, entry);
        else if (fd < SHELL_DESCRIPTORS && has_inherited)
            pass_on_unused(&text, fd);
    }
    return text.length > empty && !text.cut ? text.length : 0;
}

const char *inherited_path(const struct facts *facts, size_t *length)
{
    const char *at = kind_is_storage(facts->kind) ? agent_setting(INHERITED_PATHS) : NULL;

    for (; at && *at; at += *length) {
        uint64_t numbers[3];

        for (size_t i = 0; i < countof(numbers); i++) {
            numbers[i] = text_parse_number(&at, 10);
            if (*at++ != ':')
                return NULL;
        }
        *length = numbers[2];
        if (*length >= PASSED_PATH_BYTES || at[0] != '/' || strnlen(at, *length) < *length)
            return NULL;
        if (numbers[0] == facts->device && numbers[1] == facts->inode)
            return at;
    }
    return NULL;
}
