#include "live/panes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/waits.h>
#include <ais-stats/words.h>

/* What a row is sorted by, in the order of enum ais_sort. */
struct measures {
    const char *name; /* NULL leaves the row out */
    double by[AIS_SORT_NAME];
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool path_is_wanted(const struct options *options, const char *path)
{
    struct ais_report_options filter = {sizeof(filter), .include = options->include.items,
                                        .exclude = options->exclude.items};

    return ais_report_includes(&filter, path);
}

void list_gaps(const struct ais_profile *profile, char *list, size_t size)
{
    size_t length = 0;
    char id[64];

    list[0] = '\0';
    for (ais_id row = 1; row <= ais_profile_count(profile, AIS_GAPS) && length < size; row++) {
        const struct ais_gap *gap = ais_profile_row(profile, AIS_GAPS, row);

        ais_printable(id, sizeof(id), gap->id, 0);
        if (!strstr(list, id))
            length += (size_t)snprintf(list + length, size - length, "%s%s", length ? "," : "", id);
    }
}

static void set(struct pane_line *line, int cell, struct ais_words words)
{
    snprintf(line->cells[cell], sizeof(line->cells[cell]), "%s", words.text);
}

static uint64_t amount(const struct selection *selection, uint64_t count)
{
    return selection->totals ? count : per_second(count, selection->seconds);
}

static struct ais_words share(const struct selection *selection, uint64_t time_ns)
{
    struct ais_words words;

    if (selection->totals || time_ns == AIS_UNKNOWN)
        return ais_duration(time_ns);
    snprintf(words.text, sizeof(words.text), time_ns ? "%.1f%%" : "%.0f",
             percent_of(time_ns, selection->seconds));
    return words;
}

static struct ais_words number(int value)
{
    struct ais_words words;

    snprintf(words.text, sizeof(words.text), "%d", value);
    return words;
}

static struct measures measure_io(const char *name, const struct ais_io *read,
                                  const struct ais_io *write, struct ais_metadata rest)
{
    return (struct measures){name,
                             {(double)rest.time_ns, (double)(read->bytes + write->bytes),
                              (double)(read->ops + write->ops + rest.ops),
                              (double)(read->errors + write->errors + rest.errors)}};
}

static uint64_t cpu_of(const struct ais_process *process)
{
    const struct ais_usage *usage = &process->usage;

    return usage->user_ns == AIS_UNKNOWN ? AIS_UNKNOWN : usage->user_ns + usage->system_ns;
}

static struct measures measure_process(const struct selection *selection, const void *row)
{
    const struct ais_process *process = row;
    uint64_t cpu_ns = cpu_of(process) == AIS_UNKNOWN ? 0 : cpu_of(process);

    (void)selection;
    return measure_io(process->command, &process->read, &process->write,
                      (struct ais_metadata){.time_ns = cpu_ns + process->storage_wait_ns});
}

static void format_process(const struct selection *selection, const void *row,
                           struct pane_line *line)
{
    const struct ais_process *process = row;
    uint64_t unknown = process->outside ? AIS_UNKNOWN : 0;
    bool running = process->state == AIS_RUNNING;

    set(line, 0, number(process->pid));
    set(line, 1, share(selection, cpu_of(process)));
    set(line, 2, share(selection, process->storage_wait_ns | unknown));
    set(line, 3, ais_bytes(amount(selection, process->read.bytes | unknown)));
    set(line, 4, ais_bytes(amount(selection, process->write.bytes | unknown)));
    set(line, 5, ais_bytes(process->usage.resident_bytes));
    if (!running)
        snprintf(line->cells[5], sizeof(line->cells[5]), "%s", ais_state_name(process->state));
    if (process->rank >= 0)
        snprintf(line->name, sizeof(line->name), "rank %-3d %s", process->rank, process->command);
    else
        snprintf(line->name, sizeof(line->name), "%s", process->command);
}

static struct measures measure_file(const struct selection *selection, const void *row)
{
    const struct ais_file *file = row;
    struct ais_metadata rest = {.time_ns = file->read.time_ns + file->write.time_ns};

    for (int op = 0; op < AIS_METADATA_OPS; op++) {
        rest.ops += file->metadata[op].ops;
        rest.errors += file->metadata[op].errors;
        rest.time_ns += file->metadata[op].time_ns;
    }
    bool wanted = rest.time_ns && path_is_wanted(selection->options, file->path);
    return measure_io(wanted ? file->path : NULL, &file->read, &file->write, rest);
}

static void format_file(const struct selection *selection, const void *row, struct pane_line *line)
{
    const struct ais_file *file = row;
    struct measures measures = measure_file(selection, row);

    set(line, 0, share(selection, (uint64_t)measures.by[AIS_SORT_TIME]));
    set(line, 1, ais_bytes(amount(selection, file->read.bytes)));
    set(line, 2, ais_bytes(amount(selection, file->write.bytes)));
    set(line, 3, ais_count(amount(selection, (uint64_t)measures.by[AIS_SORT_OPS])));
    set(line, 4, ais_count(amount(selection, (uint64_t)measures.by[AIS_SORT_ERRORS])));
    snprintf(line->name, sizeof(line->name), "%s", file->path);
}

static struct measures measure_function(const struct selection *selection, const void *row)
{
    const struct ais_function *function = row;
    double own = (double)(function->self_computing_ns + function->self_io_ns);
    double total = (double)(function->total_computing_ns + function->total_io_ns);
    double key = own + total / 1e6; /* callers come after the functions that do the work */

    (void)selection;
    return (struct measures){total > 0 ? function->name : NULL, {key, key, key, key}};
}

static void format_function(const struct selection *selection, const void *row,
                            struct pane_line *line)
{
    const struct ais_function *function = row;
    const struct ais_location *place =
        ais_profile_row(selection->profile, AIS_LOCATIONS, function->hottest);

    set(line, 0, share(selection, function->self_computing_ns));
    set(line, 1, share(selection, function->total_computing_ns));
    set(line, 2, share(selection, function->total_io_ns));
    set(line, 3,
        share(selection, ais_profile_count(selection->profile, AIS_THREAD_CAUSES)
                             ? function->total_wait_ns
                             : AIS_UNKNOWN));
    if (place && place->line)
        snprintf(line->name, sizeof(line->name), "%s  %s:%u", function->name,
                 base_name(place->source), place->line);
    else
        snprintf(line->name, sizeof(line->name), "%s  %s", function->name,
                 base_name(function->module));
}

static struct measures measure_call(const struct selection *selection, const void *row)
{
    const struct ais_call *call = row;
    const struct ais_file *file = ais_profile_row(selection->profile, AIS_FILES, call->file);
    const struct ais_process *process =
        ais_profile_row(selection->profile, AIS_PROCESSES, call->process);
    double key = (double)call->elapsed_ns;

    if (!process || process->state != AIS_RUNNING)
        return (struct measures){NULL};
    return (struct measures){file ? file->path : "", {key, key, key, key}};
}

static void format_call(const struct selection *selection, const void *row, struct pane_line *line)
{
    const struct ais_call *call = row;
    const struct ais_process *process =
        ais_profile_row(selection->profile, AIS_PROCESSES, call->process);

    set(line, 0, number(process->pid));
    set(line, 1, number(call->tid));
    set(line, 2, ais_duration(call->elapsed_ns));
    snprintf(line->cells[3], sizeof(line->cells[3]), "%s", ais_op_name(call->op));
    snprintf(line->name, sizeof(line->name), "%s", measure_call(selection, row).name);
}

static const char *function_name(const struct ais_profile *profile,
                                 const struct ais_location *place)
{
    const struct ais_function *function =
        ais_profile_row(profile, AIS_FUNCTIONS, place ? place->function : 0);

    return function ? function->name : "";
}

/* Calls on files have their own pane. Idle waits come last. */
static struct measures measure_wait(const struct selection *selection, const void *row)
{
    const struct ais_wait *wait = row;
    const char *name = function_name(
        selection->profile, ais_profile_row(selection->profile, AIS_LOCATIONS, wait->location));
    double key = (double)wait->blamed_ns + (double)wait->time_ns / 1e6;

    return (struct measures){wait->cause == AIS_TIME_IO ? NULL : name, {key, key, key, key}};
}

static void format_wait(const struct selection *selection, const void *row, struct pane_line *line)
{
    const struct ais_wait *wait = row;
    const struct ais_location *place =
        ais_profile_row(selection->profile, AIS_LOCATIONS, wait->location);
    char where[256] = "";

    snprintf(line->cells[0], sizeof(line->cells[0]), "%s%.30s", wait->estimated ? "~" : "",
             share(selection, wait->time_ns).text);
    set(line, 1, share(selection, wait->time_ns - wait->blamed_ns));
    snprintf(line->cells[2], sizeof(line->cells[2]), "%s", ais_time_cause_name(wait->cause));
    if (place && place->line)
        snprintf(where, sizeof(where), "  %s:%u", base_name(place->source), place->line);
    snprintf(line->name, sizeof(line->name), "%s%s  %s", function_name(selection->profile, place),
             where, wait->object);
}

static struct measures measure_blocked(const struct selection *selection, const void *row)
{
    const struct ais_blocked *thread = row;
    const struct ais_process *process =
        ais_profile_row(selection->profile, AIS_PROCESSES, thread->process);
    double key = (double)thread->elapsed_ns;
    bool is_blocked = process && process->state == AIS_RUNNING && thread->cause != AIS_TIME_CPU;

    return (struct measures){is_blocked ? thread->object : NULL, {key, key, key, key}};
}

static void format_blocked(const struct selection *selection, const void *row,
                           struct pane_line *line)
{
    const struct ais_blocked *thread = row;
    const struct ais_process *process =
        ais_profile_row(selection->profile, AIS_PROCESSES, thread->process);

    set(line, 0, number(process->pid));
    set(line, 1, number(thread->tid));
    set(line, 2, ais_duration(thread->elapsed_ns));
    snprintf(line->cells[3], sizeof(line->cells[3]), "%s", ais_time_cause_name(thread->cause));
    set(line, 4, thread->holder_tid > 0 ? number(thread->holder_tid) : (struct ais_words){"-"});
    snprintf(line->name, sizeof(line->name), "%s", thread->object);
}

static const struct {
    const char *title;
    unsigned table;
    struct measures (*measure)(const struct selection *selection, const void *row);
    void (*format)(const struct selection *selection, const void *row, struct pane_line *line);
    const char *headings[CELLS]; /* one that ends in "/s" loses that among totals */
} panes[PANE_COUNT] = {
    [PROCESSES] = {"PROCESSES",
                   AIS_PROCESSES,
                   measure_process,
                   format_process,
                   {"PID", "CPU", "WAIT", "READ/s", "WRITE/s", "MEMORY"}},
    [FILES] = {"FILES",
               AIS_FILES,
               measure_file,
               format_file,
               {"TIME", "READ/s", "WRITE/s", "OPS/s", "ERRORS/s"}},
    [FUNCTIONS] = {"FUNCTIONS",
                   AIS_FUNCTIONS,
                   measure_function,
                   format_function,
                   {"OWN CPU", "ALL CPU", "ALL I/O", "ALL WAITS"}},
    [CALLS] =
        {"CALLS IN FLIGHT", AIS_CALLS, measure_call, format_call, {"PID", "TID", "FOR", "CALL"}},
    [WAITS] = {"WAITS", AIS_WAITS, measure_wait, format_wait, {"TIME", "IDLE", "CAUSE"}},
    [BLOCKED] = {"BLOCKED THREADS",
                 AIS_BLOCKED,
                 measure_blocked,
                 format_blocked,
                 {"PID", "TID", "FOR", "CAUSE", "HOLDER"}},
};

const char *pane_title(enum pane pane)
{
    return panes[pane].title;
}

static int by_key_then_name(const void *left, const void *right)
{
    const struct pane_row *a = left, *b = right;

    return a->key != b->key ? (a->key < b->key) - (a->key > b->key) : strcmp(a->name, b->name);
}

struct pane_rows pane_select(enum pane pane, const struct selection *selection)
{
    ais_id count = ais_profile_count(selection->profile, panes[pane].table);
    struct pane_rows selected = {calloc((size_t)count + 1, sizeof(struct pane_row))};

    for (ais_id id = 1; selected.rows && id <= count; id++) {
        const void *row = ais_profile_row(selection->profile, panes[pane].table, id);
        struct measures measures = panes[pane].measure(selection, row);
        double key = selection->sort == AIS_SORT_NAME ? 0 : measures.by[selection->sort];

        if (measures.name && strcasestr(measures.name, selection->filter))
            selected.rows[selected.count++] = (struct pane_row){row, measures.name, key};
    }
    if (selected.rows)
        qsort(selected.rows, selected.count, sizeof(struct pane_row), by_key_then_name);
    return selected;
}

struct pane_line pane_heading(enum pane pane, const struct selection *selection)
{
    struct pane_line line = {0};

    for (int cell = 0; cell < CELLS && panes[pane].headings[cell]; cell++) {
        snprintf(line.cells[cell], sizeof(line.cells[cell]), "%s", panes[pane].headings[cell]);
        char *rate = strstr(line.cells[cell], "/s");
        if (rate && selection->totals)
            *rate = '\0';
    }
    return line;
}

struct pane_line pane_format(enum pane pane, const struct selection *selection, const void *row)
{
    struct pane_line line = {0};

    panes[pane].format(selection, row, &line);
    return line;
}
