/* The tables of memory. */
#include "profile/memory.h"

#include "profile/tables/columns.h"

#define BALANCE_COLUMN(member, help) \
    COLUMN(ais_memory, balance.member, U64, DERIVED, help, .measured = "balance.resident_bytes")

static const struct column memory[] = {
    COLUMN(ais_memory, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_memory, live_bytes, U64, LATEST, "Heap held"),
    COLUMN(ais_memory, peak_bytes, U64, MAX, "The most heap held"),
    COLUMN(ais_memory, peak_ns, U64, MAX, "When that was, since the epoch", .hidden = true),
    COLUMN(ais_memory, allocated_bytes, U64, SUM, "Heap allocated"),
    COLUMN(ais_memory, inherited_bytes, U64, LATEST, "Heap held since before the fork"),
    COLUMN(ais_memory, shared_bytes, U64, LATEST, "Heap held in shared mappings"),
    COLUMN(ais_memory, peak_shared_bytes, U64, LATEST, "The same at its peak", .hidden = true),
    COLUMN(ais_memory, own_allocator, BOOL, FLAGS, "It has an allocator that cannot be seen"),
    COLUMN(ais_memory, latest.anonymous_bytes, U64, LATEST, "Anonymous memory at the last look"),
    COLUMN(ais_memory, latest.file_bytes, U64, LATEST, "Pages of mapped files at the last look"),
    COLUMN(ais_memory, latest.shared_bytes, U64, LATEST, "Pages of shared memory at the last look"),
    COLUMN(ais_memory, latest.swapped_bytes, U64, LATEST, "Swapped memory at the last look"),
    COLUMN(ais_memory, largest.anonymous_bytes, U64, LATEST, "Anonymous memory at its largest"),
    COLUMN(ais_memory, largest.file_bytes, U64, LATEST, "Pages of mapped files at its largest"),
    COLUMN(ais_memory, largest.shared_bytes, U64, LATEST, "Pages of shared memory at its largest"),
    COLUMN(ais_memory, largest.swapped_bytes, U64, LATEST, "Swapped memory at its largest"),
    COLUMN(ais_memory, private_bytes, U64, LATEST, "Anonymous memory that no other process shares"),
    COLUMN(ais_memory, copied_bytes, U64, LATEST, "Inherited pages copied on write"),
    COLUMN(ais_memory, tree_peak_bytes, U64, MAX, "Peak of its whole tree", .hidden = true),
    COLUMN(ais_memory, limit, TEXT, LATEST, "The cgroup that limits it, or the machine"),
    COLUMN(ais_memory, limit_bytes, U64, LATEST, "That limit"),
    COLUMN(ais_memory, room_bytes, U64, LATEST, "Room left under it"),
    COLUMN(ais_memory, oom_killed, BOOL, FLAGS, "The kernel killed it for memory"),
    BALANCE_COLUMN(resident_bytes, "Resident memory that the heap is set beside"),
    COLUMN(ais_memory, balance.at_peak, BOOL, DERIVED, "Both are of the peak"),
    BALANCE_COLUMN(heap_bytes, "The heap then"),
    BALANCE_COLUMN(untouched_bytes, "Heap that is reserved but untouched"),
    BALANCE_COLUMN(swapped_bytes, "Swapped out"),
    BALANCE_COLUMN(file_bytes, "Resident in file mappings"),
    BALANCE_COLUMN(shared_bytes, "Resident in shared memory other than the heap"),
    BALANCE_COLUMN(freed_bytes, "Resident in the allocator's free lists"),
    BALANCE_COLUMN(other_bytes, "Resident in stacks, static data and unseen allocators"),
    {0},
};

static const struct column points[] = {
    COLUMN(ais_memory_point, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_memory_point, stack, ID, KEY, "Call stack", AIS_FRAMES),
    COLUMN(ais_memory_point, time_ns, U64, KEY, "Instant, since the epoch"),
    COLUMN(ais_memory_point, location, ID, DERIVED, "The stack's line", AIS_LOCATIONS),
    COLUMN(ais_memory_point, live_bytes, U64, LATEST, "Heap that the stack held"),
    COLUMN(ais_memory_point, anonymous_bytes, U64, LATEST, "Anonymous memory"),
    COLUMN(ais_memory_point, copied_bytes, U64, LATEST, "Inherited pages copied on write"),
    {0},
};

static const struct column lines[] = {
    COLUMN(ais_memory_line, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_memory_line, location, ID, KEY, "The line that allocated", AIS_LOCATIONS),
    COLUMN(ais_memory_line, stack, ID, KEY, "Call stack", AIS_FRAMES, .as_places = true),
    COLUMN(ais_memory_line, caller, ID, LATEST, "The caller's line", AIS_LOCATIONS, .hidden = true),
    COLUMN(ais_memory_line, is_part, BOOL, FLAGS, "Only what one of its callers holds"),
    COLUMN(ais_memory_line, is_mostly_untouched, BOOL, FLAGS, "Far more than is resident"),
    COLUMN(ais_memory_line, is_by_arena, BOOL, FLAGS, "Mostly arenas that other lines may fill"),
    COLUMN(ais_memory_line, live_bytes, U64, LATEST, "Heap held"),
    COLUMN(ais_memory_line, peak_bytes, U64, LATEST, "Heap held at the process's peak"),
    COLUMN(ais_memory_line, allocated_bytes, U64, SUM, "Heap allocated"),
    COLUMN(ais_memory_line, growth_bytes, I64, LATEST, "Change in what it holds"),
    COLUMN(ais_memory_line, bytes_per_second, I64, LATEST, "Its recent rate of growth"),
    {0},
};

const struct schema memory_schemas[] = {
    {AIS_MEMORY, "memory", sizeof(struct ais_memory), memory, .sparse = true, .seal = memory_seal},
    {AIS_MEMORY_POINTS, "memory_timeline", sizeof(struct ais_memory_point), points},
    {AIS_MEMORY_LINES, "memory_lines", sizeof(struct ais_memory_line), lines,
     .derived = always_derived},
    {0},
};
