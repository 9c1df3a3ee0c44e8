/* The stack of a call in flight: the one that the agent took, else the line that made the call. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decode/samples.h"
#include "symbols/symbolizer.h"

static ais_id push_live_address(struct decoder *decoder, FILE *maps, uint64_t address)
{
    char *line = NULL;
    size_t capacity = 0;
    ais_id stack = 0;

    while (!stack && getline(&line, &capacity, maps) > 0) {
        struct mapped_code code = {0};
        uint64_t end;
        int path_at = 0;

        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*s %n", &code.start, &end,
                   &code.offset, &path_at) != 3 ||
            !path_at || address < code.start || address >= end)
            continue;
        line[path_at + strcspn(line + path_at, "\n")] = '\0';
        code.path = line + path_at;
        stack = symbolizer_push_mapped(decoder->symbolizer, decoder->profile, decoder->owner->pid,
                                       symbolizer_push_marker(decoder->profile, 0, "[incomplete]"),
                                       &code, address);
    }
    free(line);
    return stack;
}

ais_id sampling_call_stack(struct decoder *decoder, const struct rprof_writer *writer)
{
    if (!decoder->symbolizer)
        return 0;

    ais_id stack = sampling_stack(decoder, writer->call_stack);
    char path[64];

    if (stack || !writer->call_pc || !decoder->owner->pid)
        return stack;
    snprintf(path, sizeof(path), "/proc/%d/maps", decoder->owner->pid);

    FILE *maps = fopen(path, "re");

    if (!maps)
        return 0;
    stack = push_live_address(decoder, maps, writer->call_pc - 1);
    fclose(maps);
    return stack;
}
