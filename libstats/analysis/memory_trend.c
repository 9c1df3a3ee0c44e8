/* Whether memory keeps growing. One that rises and then stays level has only been filled. */
#include "analysis/memory.h"
#include "base/clocks.h"

enum {
    STEPS = 64, /* at which the curve is read */
    PARTS = 4,  /* of its later half. Their means smooth what comes and goes. */
    PART_STEPS = STEPS / 2 / PARTS,
    LEAST_POINTS = 2 * PARTS,
};

struct curve {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t levels[STEPS + 1];
};

static uint64_t step_ns(const struct curve *curve, unsigned step)
{
    return curve->start_ns + count_scaled(curve->end_ns - curve->start_ns, step, STEPS);
}

/* Of the heap, or with `kernel` of anonymous memory. */
static void read_curve(struct curve *curve, const struct memory_history *history, ais_id process,
                       const struct memory_series *kernel)
{
    for (unsigned step = 0; step <= STEPS; step++)
        curve->levels[step] = kernel ? memory_anonymous_at(*kernel, step_ns(curve, step))
                                     : memory_heap_at(history, process, step_ns(curve, step));
}

/* A program that exits frees its memory first. Returns the step at which that began. */
static unsigned teardown_step(const struct curve *curve, const struct ais_profile *profile,
                              ais_id id)
{
    uint64_t most = 0;
    unsigned step = STEPS;

    for (unsigned i = 0; i <= STEPS; i++)
        most = curve->levels[i] > most ? curve->levels[i] : most;
    while (curve->levels[step] < most - memory_scale(profile, id, most) / STEPS)
        step--;
    return step >= STEPS * 2 / 3 ? step : STEPS;
}

static bool rises_throughout(const struct curve *curve)
{
    const uint64_t *later = curve->levels + STEPS / 2 + 1;
    double sums[PARTS] = {0};

    for (unsigned i = 0; i < STEPS / 2; i++)
        sums[i / PART_STEPS] += (double)later[i];

    double mean_rise = (sums[PARTS - 1] - sums[0]) / (PARTS - 1);

    for (unsigned part = 1; part < PARTS; part++)
        if (sums[part] - sums[part - 1] <= mean_rise / 4)
            return false;
    return mean_rise > 0;
}

static struct trend trend_of(const struct memory_history *history, ais_id id,
                             struct memory_series series, bool is_kernels)
{
    const struct ais_process *process = ais_profile_row(history->profile, AIS_PROCESSES, id);

    if (series.first == series.end)
        return (struct trend){0};

    struct curve curve = {(*series.first)->time_ns, series.end[-1]->time_ns};

    read_curve(&curve, history, id, is_kernels ? &series : NULL);
    if (process->state == AIS_EXITED) {
        curve.end_ns = step_ns(&curve, teardown_step(&curve, history->profile, id));
        read_curve(&curve, history, id, is_kernels ? &series : NULL);
    }
    return (struct trend){step_ns(&curve, STEPS / 2), curve.end_ns, curve.levels[STEPS / 2],
                          curve.levels[STEPS],
                          series.end - series.first >= LEAST_POINTS && rises_throughout(&curve)};
}

struct trend trend_of_heap(const struct memory_history *history, ais_id process)
{
    return trend_of(history, process, memory_heap_series(history, process), false);
}

struct trend trend_of_anonymous(const struct memory_history *history, ais_id process)
{
    return trend_of(history, process, memory_kernel_series(history, process), true);
}

int64_t trend_rate(const struct trend *trend, uint64_t from_bytes, uint64_t to_bytes)
{
    if (trend->to_ns == trend->from_ns || from_bytes == AIS_UNKNOWN)
        return 0;

    double rate = ((double)to_bytes - (double)from_bytes) * (double)SECOND /
                  (double)(trend->to_ns - trend->from_ns);

    return rate > -0x1p62 && rate < 0x1p62 ? (int64_t)rate : 0;
}
