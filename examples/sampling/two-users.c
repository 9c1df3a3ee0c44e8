/*
 * Two users share one sampler. The first fixes the configuration; the second is refused another,
 * asks which one is in use, and joins. Both then get the same samples.
 *
 *     ais-stats -o /dev/null ./two-users    the program samples itself
 *     ./two-users PID                       or any process that runs under the agent
 */
#include <ais-stats/sampling.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct user {
    const char *name;
    struct ais_sampling *context;
    struct ais_buffer *buffer;

    /* Of the second in which both users are started. */
    uint64_t from_ns, until_ns;
    uint64_t samples, lost;
    const struct ais_stack *latest;
};

static void check(enum ais_status status)
{
    if (status != AIS_OK) {
        fprintf(stderr, "two-users: %s\n", ais_error_message());
        exit(1);
    }
}

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void receive(const struct ais_record *records, size_t count, uint64_t lost, void *data)
{
    struct user *user = data;

    user->lost += lost;
    for (size_t i = 0; i < count; i++) {
        if (records[i].time_ns >= user->from_ns && records[i].time_ns < user->until_ns) {
            user->samples++;
            user->latest = records[i].stack;
        }
    }
}

static void arrive(struct user *user, int pid)
{
    struct ais_buffer_options options = {
        .size = sizeof(options),
        .capacity = 4096,
        .watermark = 64,
        .policy = AIS_LOSSLESS,
        .callback = receive,
        .data = user,
    };

    check(ais_sampling_open(pid, &user->context));
    check(ais_buffer_create(user->context, &options, &user->buffer));
}

/* Takes the configuration that it would like, or else the one that is in use. */
static void configure(struct user *user, const char *interval)
{
    struct ais_configuration wanted;
    struct ais_offer offer;
    size_t count;

    check(ais_configuration_parse("host-trap", interval, &wanted));

    enum ais_status status =
        ais_sampling_configure(user->context, AIS_CPU_DEVICE, &wanted, user->buffer);

    if (status == AIS_BUSY) {
        printf("%s asks for %s and is refused: %s\n", user->name, interval, ais_error_message());
        check(ais_sampling_query(user->context, AIS_CPU_DEVICE, &offer, 1, &count));
        wanted = (struct ais_configuration){offer.method, offer.unit, offer.min_interval};
        status = ais_sampling_configure(user->context, AIS_CPU_DEVICE, &wanted, user->buffer);
    }
    check(status);
    printf("%s holds the CPU at an interval of %" PRIu64 "\n", user->name, wanted.interval);
}

static void leave(struct user *user)
{
    struct ais_symbol symbol;

    check(ais_sampling_stop(user->context));
    check(ais_buffer_flush(user->buffer));
    printf("%s: %" PRIu64 " samples, %" PRIu64 " lost; the last", user->name, user->samples,
           user->lost);
    for (const struct ais_stack *frame = user->latest; frame; frame = frame->caller) {
        check(ais_sampling_symbol(user->context, frame, &symbol));
        printf(" %s %s", frame == user->latest ? "in" : "<", symbol.outer);
    }
    putchar('\n');
    ais_sampling_close(user->context);
}

static __attribute__((noinline)) void compute(uint64_t until_ns)
{
    while (now_ns() < until_ns) {
        for (volatile unsigned i = 0; i < 1000000; i++)
            continue;
    }
}

int main(int argc, char **argv)
{
    int pid = argc > 1 ? atoi(argv[1]) : getpid();
    struct user users[] = {{.name = "first"}, {.name = "second"}};

    arrive(&users[0], pid);
    arrive(&users[1], pid);
    configure(&users[0], "8ms");
    configure(&users[1], "20ms");

    uint64_t from_ns = now_ns() + 250000000, until_ns = from_ns + 1000000000;

    for (int i = 0; i < 2; i++) {
        users[i].from_ns = from_ns;
        users[i].until_ns = until_ns;
        check(ais_sampling_start(users[i].context));
    }
    compute(until_ns + 50000000);
    leave(&users[0]);
    leave(&users[1]);
    return 0;
}
