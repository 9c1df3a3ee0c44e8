/* What can be told from a path alone. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "rprof/names.h"

/* Within an installation of Python or of its packages. */
static inline bool is_python_library(const char *path)
{
    return strstr(path, "/lib/python3") || strstr(path, "/lib64/python3") ||
           strstr(path, "/site-packages/") || strstr(path, "/dist-packages/") ||
           strstr(path, "/__pycache__/");
}
