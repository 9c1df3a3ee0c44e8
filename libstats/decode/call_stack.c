/* The stack of a call in flight: the one that the agent took, else the line that made the call. */
#include "decode/samples.h"
#include "proc/maps.h"
#include "symbols/symbolizer.h"

static ais_id push_live_address(struct decoder *decoder, uint64_t address)
{
    FILE *maps = maps_open(decoder->owner->pid);
    struct mapping mapping;

    if (!maps)
        return 0;
    while (maps_next(maps, &mapping) && address >= mapping.end)
        continue;
    fclose(maps);
    if (address < mapping.start || address >= mapping.end)
        return 0;
    return symbolizer_push_mapped(
        decoder->symbolizer, decoder->profile, decoder->owner->pid,
        symbolizer_push_marker(decoder->profile, 0, "[incomplete]"),
        &(struct mapped_code){mapping.path, mapping.start, mapping.offset}, address);
}

ais_id sampling_call_stack(struct decoder *decoder, const struct rprof_writer *writer)
{
    if (!decoder->symbolizer)
        return 0;

    ais_id stack = sampling_stack(decoder, writer->call_stack);

    if (stack || !writer->call_pc || !decoder->owner->pid)
        return stack;
    return push_live_address(decoder, writer->call_pc - 1);
}
