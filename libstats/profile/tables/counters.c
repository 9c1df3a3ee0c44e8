/* The tables of a program's own metrics. */
#include <ais-stats/counters.h>

#include "profile/tables/columns.h"

static const struct column counters[] = {
    COLUMN(ais_counter, name, TEXT, KEY, "The program's name for the counter"),
    COLUMN(ais_counter, value, U64, SUM, "A counter of the program's own"),
    {0},
};

static const struct column gauges[] = {
    COLUMN(ais_gauge, name, TEXT, KEY, "The program's name for the gauge"),
    COLUMN(ais_gauge, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_gauge, value, I64, LATEST, "The latest value of a gauge of the program's own"),
    COLUMN(ais_gauge, min, I64, MIN, "Its lowest value"),
    COLUMN(ais_gauge, max, I64, MAX, "Its highest value"),
    {0},
};

static const struct column observations[] = {
    COLUMN(ais_observations, name, TEXT, KEY, "The program's name for the histogram"),
    COLUMN(ais_observations, sum, U64, SUM, "The sum of the values observed"),
    COLUMN(ais_observations, values, HISTOGRAM, SUM, "A histogram of the program's own",
           .summed_in = "sum"),
    {0},
};

static const struct column phases[] = {
    COLUMN(ais_phase, name, TEXT, KEY, "The program's name for the phase"),
    COLUMN(ais_phase, count, U64, SUM, "Passes through the phase"),
    COLUMN(ais_phase, start_ns, U64, LEAST, "When the first pass began"),
    COLUMN(ais_phase, time_ns, U64, SUM, "Time in the phase, summed over threads"),
    COLUMN(ais_phase, cpu_ns, U64, SUM, "CPU time of the whole process meanwhile"),
    COLUMN(ais_phase, read_bytes, U64, SUM, "Bytes that the process read from files meanwhile"),
    COLUMN(ais_phase, write_bytes, U64, SUM, "Bytes that the process wrote to files meanwhile"),
    {0},
};

static const struct column spans[] = {
    COLUMN(ais_phase_span, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_phase_span, tid, I32, KEY, "Thread"),
    COLUMN(ais_phase_span, name, TEXT, KEY, "Phase"),
    COLUMN(ais_phase_span, start_ns, U64, KEY, "When the pass began"),
    COLUMN(ais_phase_span, end_ns, U64, MAX, "When it ended"),
    {0},
};

const struct schema counter_schemas[] = {
    {AIS_COUNTERS, "counters", sizeof(struct ais_counter), counters},
    {AIS_GAUGES, "gauges", sizeof(struct ais_gauge), gauges},
    {AIS_OBSERVATIONS, "histograms", sizeof(struct ais_observations), observations},
    {AIS_PHASES, "phases", sizeof(struct ais_phase), phases, .sparse = true},
    {AIS_PHASE_SPANS, "phase_spans", sizeof(struct ais_phase_span), spans},
    {0},
};
