#include "proc/maps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

FILE *maps_open(int pid)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/maps", pid);
    return fopen(path, "re");
}

bool maps_next(FILE *maps, struct mapping *mapping)
{
    char *line = NULL;
    size_t capacity = 0;
    int path_at = 0;

    while (!path_at && getline(&line, &capacity, maps) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping->start,
                   &mapping->end, mapping->access, &mapping->offset, &path_at) == 4)
            snprintf(mapping->path, sizeof(mapping->path), "%s", line + path_at);
    }
    free(line);
    if (!path_at)
        *mapping = (struct mapping){0};
    return path_at;
}
