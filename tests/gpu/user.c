/* user PID INTERVAL_NS: samples a process's first GPU through the service until its input ends. */
#include <ais-stats/sampling.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct ais_sampling *context;
static struct ais_symbol latest = {""};
static uint64_t received, missed;

static void check(enum ais_status status)
{
    if (status != AIS_OK) {
        printf("%s: %s\n", status == AIS_BUSY ? "busy" : "failed", ais_error_message());
        exit(1);
    }
}

static void receive(const struct ais_record *records, size_t count, uint64_t lost, void *data)
{
    (void)data;
    received += count;
    missed += lost;
    if (count)
        check(ais_sampling_symbol(context, records[count - 1].stack, &latest));
}

int main(int count, char **arguments)
{
    struct ais_buffer_options options = {sizeof(options), 16, .callback = receive};
    struct ais_device devices[2];
    struct ais_offer offer;
    struct ais_buffer *buffer;
    size_t found;

    if (count != 3)
        return 2;
    setlinebuf(stdout);
    check(ais_sampling_open(atoi(arguments[1]), &context));
    check(ais_sampling_devices(context, devices, 2, &found));
    puts(devices[1].name);
    check(ais_sampling_query(context, devices[1].id, &offer, 1, &found));
    printf("%" PRIu64 "-%" PRIu64 "\n", offer.min_interval, offer.max_interval);

    struct ais_configuration wanted = {AIS_HOST_TRAP, AIS_NANOSECONDS, atol(arguments[2])};

    check(ais_buffer_create(context, &options, &buffer));
    check(ais_sampling_configure(context, devices[1].id, &wanted, buffer));
    check(ais_sampling_start(context));
    puts("started");
    while (getchar() != EOF)
        continue;
    check(ais_buffer_flush(buffer));
    printf("%" PRIu64 " records, %" PRIu64 " lost, in %s at line %u\n", received, missed,
           latest.function, latest.line);
    ais_sampling_close(context);
    return 0;
}
