/*
 * Uses only what the first release offered, so that it builds with any release's headers. Under
 * the agent, it samples itself and writes a file, and checks the library's account of both.
 */
#include <ais-stats/counters.h>
#include <ais-stats/instrument.h>
#include <ais-stats/report.h>
#include <ais-stats/sampling.h>
#include <ais-stats/target.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    RECORDS = 8,
    INTERVAL_NS = 2000000,
    BYTES = 1234,
};

struct received {
    struct ais_sampling *context;
    unsigned in_spin; /* records, other than the first of a batch */
};

static void expect(bool holds, const char *what)
{
    if (!holds)
        errx(1, "wrong: %s", what);
}

static void check(enum ais_status status)
{
    expect(status == AIS_OK, ais_error_message());
}

static void receive(const struct ais_record *records, size_t count, uint64_t lost, void *data)
{
    struct received *received = data;

    expect(!lost, "lost records");
    for (size_t i = 0; i < count; i++) {
        struct ais_symbol symbol;

        expect(records[i].device == AIS_CPU_DEVICE && records[i].pc && records[i].time_ns,
               "a record");
        if (!i || records[i].thread != (uint32_t)getpid() || !records[i].stack)
            continue;
        check(ais_sampling_symbol(received->context, records[i].stack, &symbol));
        if (strcmp(symbol.outer, "spin") == 0 && strstr(symbol.source, "client.c"))
            __atomic_add_fetch(&received->in_spin, 1, __ATOMIC_RELAXED);
    }
}

static __attribute__((noinline)) void spin(const struct received *received)
{
    while (__atomic_load_n(&received->in_spin, __ATOMIC_RELAXED) < RECORDS)
        continue;
}

static void sample(void)
{
    struct received received = {0};
    struct ais_buffer_options options = {
        .size = sizeof(options), .capacity = RECORDS, .callback = receive, .data = &received};
    struct ais_configuration wanted = {AIS_HOST_TRAP, AIS_NANOSECONDS, INTERVAL_NS};
    struct ais_device_state state = {.size = sizeof(state)};
    struct ais_device devices[2] = {[1].id = UINT32_MAX};
    struct ais_offer offers[2] = {[1].method = UINT32_MAX};
    struct ais_buffer *buffer;
    size_t count;

    check(ais_sampling_open(getpid(), &received.context));
    check(ais_sampling_devices(received.context, devices, 1, &count));
    expect(count == 1 && strcmp(devices[0].name, "CPU") == 0, "the device");
    check(ais_buffer_create(received.context, &options, &buffer));
    check(ais_sampling_configure(received.context, AIS_CPU_DEVICE, &wanted, buffer));
    check(ais_sampling_query(received.context, AIS_CPU_DEVICE, offers, 1, &count));
    expect(count == 1 && offers[0].max_interval == INTERVAL_NS, "the offer");
    expect(devices[1].id == UINT32_MAX && offers[1].method == UINT32_MAX, "the next element");

    check(ais_sampling_start(received.context));
    spin(&received);
    check(ais_sampling_state(received.context, AIS_CPU_DEVICE, &state));
    expect(state.size == sizeof(state) && state.in_effect.method == AIS_HOST_TRAP, "the state");
    ais_sampling_close(received.context);
}

static void work(const char *path)
{
    static struct ais_metric written = AIS_METRIC("written");
    static const char bytes[BYTES];
    int fd = creat(path, 0600);

    expect(write(fd, bytes, BYTES) == BYTES && close(fd) == 0, path);
    ais_counter_add(&written, BYTES);
}

static void check_rows(const struct ais_profile *profile, const char *path)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, 1);
    const struct ais_counter *counter = ais_profile_row(profile, AIS_COUNTERS, 1);
    const struct ais_totals *totals = ais_profile_totals(profile);
    const struct ais_file *file;
    ais_id id = 1;

    expect(process->pid == getpid() && process->write.bytes >= BYTES && process->threads > 1 &&
               process->usage.syscall_write_bytes >= BYTES && process->samples >= RECORDS,
           "the process");
    expect(totals->kind_write[AIS_KIND_FILE].bytes >= BYTES && !totals->outside &&
               totals->samples == process->samples,
           "the totals");
    expect(counter && strcmp(counter->name, "written") == 0 && counter->value == BYTES,
           "the counter");
    while ((file = ais_profile_row(profile, AIS_FILES, id)) && strcmp(file->path, path) != 0)
        id++;
    expect(file && file->write.bytes == BYTES &&
               file->metadata[AIS_OP_CLOSE - AIS_OP_OPEN].ops == 1,
           "the file");
}

int main(int argc, char **argv)
{
    struct ais_target_options options = {.size = sizeof(options), .no_children = true};
    struct ais_report_options json = {.size = sizeof(json), .format = AIS_FORMAT_JSON};
    struct ais_target *target;
    struct ais_profile *profile;

    expect(argc == 2, "usage: client FILE");
    sample();
    work(argv[1]);
    check(ais_target_attach(getpid(), &options, &target));
    check(ais_target_snapshot(target, &profile));
    check_rows(profile, argv[1]);
    check(ais_report_write(profile, STDOUT_FILENO, &json));
    ais_profile_free(profile);
    ais_target_close(target);
    return 0;
}
