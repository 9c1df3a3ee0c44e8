/*
 * A program's own counters, gauges, histograms and phases, for ais-stats to report.
 *
 *     static struct ais_metric images = AIS_METRIC("images");
 *
 *     ais_phase_begin("train");
 *     ais_counter_add(&images, 32);
 *     ais_phase_end("train");
 *
 * There is nothing to link. Without the agent, each call tests a null pointer and returns. All are
 * safe in any thread, in a signal handler and after fork; they never block, and keep errno.
 */
#ifndef AIS_STATS_INSTRUMENT_H
#define AIS_STATS_INSTRUMENT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Metrics of one sort that have the same name are one. `name` must last as long as the metric. */
struct ais_metric {
    const char *name;
    uint16_t slots[4]; /* the agent's; zero at first */
};

/* clang-format off */
#define AIS_METRIC(name) {name, {0, 0, 0, 0}}
/* clang-format on */

#define AIS_IN_AGENT __attribute__((weak, visibility("default")))

AIS_IN_AGENT void ais_agent_counter_add(struct ais_metric *counter, uint64_t amount);
AIS_IN_AGENT void ais_agent_gauge_set(struct ais_metric *gauge, int64_t value);
AIS_IN_AGENT void ais_agent_gauge_add(struct ais_metric *gauge, int64_t amount);
AIS_IN_AGENT void ais_agent_observe(struct ais_metric *histogram, uint64_t value);
AIS_IN_AGENT void ais_agent_phase_begin(const char *name);
AIS_IN_AGENT void ais_agent_phase_end(const char *name);

static __inline__ int ais_agent_is_loaded(void)
{
    void (*function)(const char *);

#if defined(__x86_64__) && !defined(__PIC__)
    /* Such code would have the linker settle that a weak symbol is null. */
    __asm__(".weak ais_agent_phase_end\n\t"
            "{movq ais_agent_phase_end@GOTPCREL(%%rip), %0|mov %0, [rip + "
            "ais_agent_phase_end@GOTPCREL]}"
            : "=r"(function));
#else
    function = ais_agent_phase_end;
#endif
    return function != 0;
}

/* A counter is summed over all threads and processes. */
static __inline__ void ais_counter_add(struct ais_metric *counter, uint64_t amount)
{
    if (ais_agent_is_loaded())
        ais_agent_counter_add(counter, amount);
}

/* A gauge has one value in each process, 0 until it is set. Its extremes are reported too. */
static __inline__ void ais_gauge_set(struct ais_metric *gauge, int64_t value)
{
    if (ais_agent_is_loaded())
        ais_agent_gauge_set(gauge, value);
}

static __inline__ void ais_gauge_add(struct ais_metric *gauge, int64_t amount)
{
    if (ais_agent_is_loaded())
        ais_agent_gauge_add(gauge, amount);
}

/* A histogram gives the exact count and sum of its values, and their quantiles within 12.5%. */
static __inline__ void ais_observe(struct ais_metric *histogram, uint64_t value)
{
    if (ais_agent_is_loaded())
        ais_agent_observe(histogram, value);
}

/*
 * A phase is reported with its time, and with the CPU time and file I/O of the whole process
 * meanwhile. The thread that begins one ends it. Phases may nest, overlap and repeat.
 */
static __inline__ void ais_phase_begin(const char *name)
{
    if (ais_agent_is_loaded())
        ais_agent_phase_begin(name);
}

static __inline__ void ais_phase_end(const char *name)
{
    if (ais_agent_is_loaded())
        ais_agent_phase_end(name);
}

#ifdef __cplusplus
}
#endif
#endif
