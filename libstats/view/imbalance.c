#include "view/imbalance.h"

#include <ais-stats/words.h>

#include "base/counts.h"
#include "profile/column.h"

static struct imbalance spread_of(const struct view *view, const char *measure)
{
    const struct column *column = schema_column(schema_of(AIS_RUNS), measure);
    struct imbalance spread = {measure, UINT64_MAX};
    __uint128_t sum = 0;
    ais_id peers = view_peers(view);

    for (ais_id i = 0; i < peers; i++) {
        uint64_t value = count_or_zero(column_get(column, view_peer(view, i)));

        sum += value;
        if (value < spread.least || !spread.least_run) {
            spread.least = value;
            spread.least_run = view_peer(view, i);
        }
        if (value > spread.most || !spread.most_run) {
            spread.most = value;
            spread.most_run = view_peer(view, i);
        }
    }
    spread.mean = peers ? sum / peers : 0;
    return spread;
}

unsigned imbalance_measure(const struct view *view, struct imbalance measures[IMBALANCE_MEASURES])
{
    static const char *const names[IMBALANCE_MEASURES] = {
        "elapsed_ns", "cpu_ns",      "io_wait_ns", "storage_wait_ns",
        "read.bytes", "write.bytes", "mpi_wait_ns"};

    if (view_peers(view) < 2)
        return 0;
    for (unsigned i = 0; i < IMBALANCE_MEASURES; i++)
        measures[i] = spread_of(view, names[i]);
    return IMBALANCE_MEASURES - !measures[IMBALANCE_MEASURES - 1].most;
}

/* A way to spend elapsed time, as one run and the mean of all have spent it. */
struct excess {
    const char *activity;
    const struct ais_run *run;
    uint64_t own_ns;
    uint64_t mean_ns;
};

static struct excess larger(struct excess a, struct excess b)
{
    return count_difference(b.own_ns, b.mean_ns) > count_difference(a.own_ns, a.mean_ns) ? b : a;
}

static void add_name(struct buffer *text, const struct view *view, const struct ais_run *run)
{
    const struct ais_process *first = ais_profile_row(view->profile, AIS_PROCESSES, run->process);

    if (run->rank >= 0)
        buffer_format(text, "Rank %d", run->rank);
    else
        buffer_format(text, "Process %d", first ? first->pid : 0);
}

static const char *share_above(struct ais_words *words, const struct imbalance *spread)
{
    *words = ais_percent(spread->most - spread->mean, spread->mean);
    return spread->most > spread->mean && spread->mean ? words->text : "0%";
}

static struct excess excess_of_slowest(const struct imbalance *elapsed, const struct imbalance *cpu,
                                       const struct imbalance *storage)
{
    const struct ais_run *run = elapsed->most_run;
    struct excess computing = {"CPU", elapsed->most_run, count_or_zero(run->cpu_ns), cpu->mean};
    struct excess io = {"file I/O", elapsed->most_run, count_or_zero(run->storage_wait_ns),
                        storage->mean};
    struct excess waiting = {
        "waiting", elapsed->most_run,
        count_difference(elapsed->most, count_sum(computing.own_ns, io.own_ns)),
        count_difference(elapsed->mean, count_sum(cpu->mean, storage->mean))};

    return larger(larger(io, computing), waiting);
}

/* Spinning makes the CPU times of ranks equal, and says nothing of their work. */
static void describe_mpi(struct buffer *text, const struct view *view, const struct imbalance *mpi,
                         uint64_t elapsed_ns)
{
    buffer_format(text, "Imbalance: on average a rank spends %s of its time in MPI's waits. ",
                  ais_percent(mpi->mean, elapsed_ns).text);
    if (mpi->mean - mpi->least <= elapsed_ns / 10) {
        buffer_add_text(text, "None stands out.");
        return;
    }
    add_name(text, view, mpi->least_run);
    buffer_format(text, " waits least: %s against a mean of %s.", ais_duration(mpi->least).text,
                  ais_duration(mpi->mean).text);
}

void imbalance_describe(struct buffer *text, const struct view *view)
{
    if (view_peers(view) < 2)
        return;

    struct imbalance elapsed = spread_of(view, "elapsed_ns"), cpu = spread_of(view, "cpu_ns"),
                     storage = spread_of(view, "storage_wait_ns");
    struct imbalance mpi = spread_of(view, "mpi_wait_ns");
    uint64_t notable_ns = elapsed.mean / 10;
    struct ais_words words[3];
    struct excess excess;

    if (mpi.mean > notable_ns && elapsed.most - elapsed.mean <= notable_ns) {
        describe_mpi(text, view, &mpi, elapsed.mean);
        return;
    }
    buffer_format(text,
                  "Imbalance: the largest is above the mean by %s in elapsed time, %s in CPU and "
                  "%s in file I/O. ",
                  share_above(&words[0], &elapsed), share_above(&words[1], &cpu),
                  share_above(&words[2], &storage));
    if (elapsed.most - elapsed.mean > notable_ns) {
        excess = excess_of_slowest(&elapsed, &cpu, &storage);
        add_name(text, view, excess.run);
        buffer_add_text(text, " is the slowest, and differs most in");
    } else {
        /* Ranks that wait for each other end together, whichever holds them up. */
        excess = larger((struct excess){"file I/O", storage.most_run, storage.most, storage.mean},
                        (struct excess){"CPU", cpu.most_run, cpu.most, cpu.mean});
        if (excess.own_ns - excess.mean_ns <= notable_ns) {
            buffer_add_text(text, "None stands out.");
            return;
        }
        add_name(text, view, excess.run);
        buffer_add_text(text, " lasts about as long as the others, but stands out in");
    }
    buffer_format(text, " %s: %s against a mean of %s.", excess.activity,
                  ais_duration(excess.own_ns).text, ais_duration(excess.mean_ns).text);
}
