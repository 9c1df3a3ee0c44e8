/* The tables of code, and of the time and memory spent in it. */
#include "profile/samples.h"
#include "profile/tables/columns.h"

#define HEAP_COLUMNS(row)                                                                  \
    COLUMN(row, total_live_bytes, U64, DERIVED, "Heap allocated under it and still held"), \
        COLUMN(row, total_peak_bytes, U64, DERIVED, "The same, at its process's peak"),    \
        COLUMN(row, total_allocated_bytes, U64, DERIVED, "Heap allocated under it")

static const struct column functions[] = {
    COLUMN(ais_function, name, TEXT, KEY, "Name"),
    COLUMN(ais_function, module, TEXT, KEY, "Binary or script"),
    COLUMN(ais_function, kind, U32, KEY, "Kind of code", .value_name = ais_frame_kind_name,
           .limit = AIS_FRAME_MARKER + 1),
    COLUMN(ais_function, hottest, ID, DERIVED, "Its hottest line", AIS_LOCATIONS, .hidden = true),
    COLUMN(ais_function, self_cpu_ns, U64, DERIVED, "CPU time in the function itself"),
    COLUMN(ais_function, total_cpu_ns, U64, DERIVED, "CPU time in it and what it called"),
    COLUMN(ais_function, self_io_ns, U64, DERIVED, "Time in the I/O calls that it made"),
    COLUMN(ais_function, total_io_ns, U64, DERIVED, "Time in the I/O calls made under it"),
    COLUMN(ais_function, self_wait_ns, U64, DERIVED, "Time in its other waits"),
    COLUMN(ais_function, total_wait_ns, U64, DERIVED, "Time in the other waits under it"),
    COLUMN(ais_function, self_computing_ns, U64, DERIVED, "Its CPU time outside calls and waits"),
    COLUMN(ais_function, total_computing_ns, U64, DERIVED, "The same, with what it called"),
    HEAP_COLUMNS(ais_function),
    {0},
};

static const struct column locations[] = {
    COLUMN(ais_location, function, ID, KEY, "Function", AIS_FUNCTIONS, .required = true),
    COLUMN(ais_location, source, TEXT, KEY, "Source file"),
    COLUMN(ais_location, line, U32, KEY, "Line"),
    COLUMN(ais_location, inlined, BOOL, KEY, "Inlined into its caller"),
    COLUMN(ais_location, self_cpu_ns, U64, DERIVED, "CPU time on the line itself"),
    COLUMN(ais_location, total_cpu_ns, U64, DERIVED, "CPU time on it and in what it called"),
    COLUMN(ais_location, total_io_ns, U64, DERIVED, "Time in the I/O calls made under it"),
    COLUMN(ais_location, total_wait_ns, U64, DERIVED, "Time in the other waits under it"),
    HEAP_COLUMNS(ais_location),
    {0},
};

static const struct column frames[] = {
    COLUMN(ais_frame, caller, ID, KEY, "Caller", AIS_FRAMES),
    COLUMN(ais_frame, location, ID, KEY, "Line", AIS_LOCATIONS, .required = true),
    {0},
};

static const struct column samples[] = {
    COLUMN(ais_sample, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_sample, stack, ID, KEY, "Call stack", AIS_FRAMES),
    OP_COLUMN(ais_sample),
    COLUMN(ais_sample, file, ID, KEY, "File", AIS_FILES),
    COLUMN(ais_sample, count, U64, SUM, "CPU and I/O samples"),
    COLUMN(ais_sample, cpu_ns, U64, SUM, "CPU time"),
    COLUMN(ais_sample, io_ns, U64, SUM, "Time in I/O calls"),
    CAUSE_COLUMN(ais_sample, KEY),
    COLUMN(ais_sample, estimated, BOOL, KEY, "No wrapper timed the wait"),
    COLUMN(ais_sample, object, TEXT, KEY, "What was waited for, unless it is a file"),
    COLUMN(ais_sample, wait_count, U64, SUM, "Samples of other waits"),
    COLUMN(ais_sample, wait_ns, U64, SUM, "Time in other waits"),
    COLUMN(ais_sample, side_thread, BOOL, FLAGS, "Not only of the first thread", .hidden = true),
    COLUMN(ais_sample, abandoned, BOOL, FLAGS, "The process ended during it", .hidden = true),
    COLUMN(ais_sample, live_bytes, U64, LATEST, "Heap held"),
    COLUMN(ais_sample, peak_bytes, U64, LATEST, "Heap held at the process's peak"),
    COLUMN(ais_sample, allocated_bytes, U64, SUM, "Heap allocated"),
    COLUMN(ais_sample, growth_bytes, I64, SUM, "Change in the heap held", .hidden = true),
    COLUMN(ais_sample, critical_ns, U64, DERIVED, "Elapsed time on the critical path"),
    COLUMN(ais_sample, followed_ns, U64, DERIVED, "Elapsed time that it led to another thread"),
    {0},
};

#define SAMPLE(counted, member)                                                       \
    [IN_SAMPLE_COUNT] = offsetof(struct ais_sample, counted), [IN_SAMPLE] = offsetof( \
                                                                  struct ais_sample, member)
#define FUNCTION(sum, member) [IN_FUNCTION_##sum] = offsetof(struct ais_function, member)
#define LINE(sum, member) [IN_LINE_##sum] = offsetof(struct ais_location, member)
#define HEAP(member)                                                                    \
    [IN_SAMPLE] = offsetof(struct ais_sample, member), FUNCTION(TOTAL, total_##member), \
    LINE(TOTAL, total_##member)

// clang-format off
const struct sample_columns sample_kinds[SAMPLE_KINDS] = {
    [SAMPLE_CPU] = {"cpu", "nanoseconds",
                    {SAMPLE(count, cpu_ns),
                     FUNCTION(SELF, self_cpu_ns), FUNCTION(TOTAL, total_cpu_ns),
                     LINE(SELF, self_cpu_ns), LINE(TOTAL, total_cpu_ns)}},
    [SAMPLE_IO] = {"io", "nanoseconds",
                   {SAMPLE(count, io_ns),
                    FUNCTION(SELF, self_io_ns), FUNCTION(TOTAL, total_io_ns),
                    LINE(TOTAL, total_io_ns)}},
    [SAMPLE_WAIT] = {"wait", "nanoseconds",
                     {SAMPLE(wait_count, wait_ns),
                      FUNCTION(SELF, self_wait_ns), FUNCTION(TOTAL, total_wait_ns),
                      LINE(TOTAL, total_wait_ns)}},
    /* Named as pprof's options know them. */
    [SAMPLE_LIVE] = {"inuse_space", "bytes", {HEAP(live_bytes)}},
    [SAMPLE_PEAK] = {"peak_space", "bytes", {HEAP(peak_bytes)}},
    [SAMPLE_ALLOCATED] = {"alloc_space", "bytes", {HEAP(allocated_bytes)}},
};
// clang-format on

const struct schema stack_schemas[] = {
    {AIS_FUNCTIONS, "functions", sizeof(struct ais_function), functions, .sparse = true},
    {AIS_LOCATIONS, "lines", sizeof(struct ais_location), locations, "function", .sparse = true},
    {AIS_FRAMES, "frames", sizeof(struct ais_frame), frames, .sparse = true},
    {AIS_SAMPLES, "samples", sizeof(struct ais_sample), samples, .sparse = true},
    {0},
};
