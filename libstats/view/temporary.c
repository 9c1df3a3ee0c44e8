#include "view/temporary.h"

#include "base/pool.h"

#include <string.h>

enum {
    DEEPEST = 12,     /* names further down are taken as they are */
    RANDOM_LENGTH = 6 /* of mkstemp()'s template, and the least of its kin's */
};

static bool is_named(const char *name, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(name, word, length) == 0;
}

/* Where the names that may be made up begin, or NULL. */
static const char *made_up_part(const char *path)
{
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0)
        return path + strlen("/proc/");
    for (const char *slash = path; *slash == '/';) {
        const char *name = slash + 1;
        size_t length = strcspn(name, "/");

        slash = name + length;
        if (*slash && (is_named(name, length, "tmp") || is_named(name, length, "temp") ||
                       is_named(name, length, "shm")))
            return slash + 1;
        /* What mktemp(1) and Python's tempfile make, wherever $TMPDIR is. */
        if (length >= strlen("tmp") + RANDOM_LENGTH && strncmp(name, "tmp", strlen("tmp")) == 0)
            return name;
    }
    return NULL;
}

bool path_is_temporary(const char *path)
{
    return made_up_part(path);
}

/* The name at that depth of the made-up part, or NULL. */
static char *name_at(const struct temporary_path *path, unsigned depth)
{
    char *name = path->text + path->made_up;

    for (; name && depth; depth--)
        name = (name = strchr(name, '/')) ? name + 1 : NULL;
    return name && *name ? name : NULL;
}

/* The number in `pool` of the path up to the end of `name`, which is added if `adds`. */
static uint32_t look_up(struct pool *pool, char *path, char *name, bool adds)
{
    char *end = name + strcspn(name, "/");
    char kept = *end;

    *end = '\0';
    uint32_t number = adds ? pool_add(pool, path) : pool_find(pool, path);
    *end = kept;
    return number;
}

/* A file within a made-up directory has a name of the program's choice. */
static void replace_by_wildcard(char *name, unsigned depth)
{
    char *rest = strchr(name, '/');

    if (rest && rest > name) {
        *name = '*';
        memmove(name + 1, rest, strlen(rest) + 1);
    } else if (!rest && depth == 0) {
        const char *dot = strrchr(name, '.');
        size_t stem = dot && strlen(dot) <= RANDOM_LENGTH ? (size_t)(dot - name) : strlen(name);

        if (stem >= RANDOM_LENGTH)
            memset(name, '?', stem);
    }
}

static bool replace_at_depth(struct temporary_path *paths, size_t count, unsigned depth)
{
    struct pool known[2] = {0};
    bool is_whole = true;

    for (size_t i = 0; i < count; i++) {
        char *name = name_at(&paths[i], depth);

        for (unsigned run = 0; run < 2 && name; run++)
            is_whole &= !paths[i].is_in[run] || look_up(&known[run], paths[i].text, name, true);
    }
    for (size_t i = 0; i < count; i++) {
        char *name = name_at(&paths[i], depth);

        if (name && !(look_up(&known[0], paths[i].text, name, false) &&
                      look_up(&known[1], paths[i].text, name, false)))
            replace_by_wildcard(name, depth);
    }
    pool_free(&known[0]);
    pool_free(&known[1]);
    return is_whole;
}

bool temporary_paths_to_globs(struct temporary_path *paths, size_t count)
{
    bool is_whole = true;

    for (size_t i = 0; i < count; i++)
        paths[i].made_up = (size_t)(made_up_part(paths[i].text) - paths[i].text);
    for (unsigned depth = 0; depth < DEEPEST && is_whole; depth++)
        is_whole = replace_at_depth(paths, count, depth);
    return is_whole;
}
