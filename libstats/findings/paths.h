/* What can be told from a path alone. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* Within an installation of Python or of its packages. */
static inline bool is_python_library(const char *path)
{
    return strstr(path, "/lib/python3") || strstr(path, "/lib64/python3") ||
           strstr(path, "/site-packages/") || strstr(path, "/dist-packages/") ||
           strstr(path, "/__pycache__/");
}
