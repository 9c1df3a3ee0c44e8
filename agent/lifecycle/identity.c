#include "lifecycle/identity.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/time_namespace.h"

#define LONGEST_BIRTH_NS (10ULL * SECOND_NS)

enum {
    START_TIME_FIELD = 22,
};

uint64_t identity_boot_time(void)
{
    return kernel_clock(CLOCK_BOOTTIME) - time_namespace.offsets.boot_ns;
}

uint64_t identity_age(const struct handoff *handoff)
{
    uint64_t age =
        handoff->boot_time_ns ? identity_boot_time() - handoff->boot_time_ns : UINT64_MAX;

    return age < LONGEST_BIRTH_NS ? age : kernel_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void read_boot_id(uint8_t id[16])
{
    char text[40] = "";
    const char *at = text;

    if (kernel_read_file("/proc/sys/kernel/random/boot_id", text, sizeof(text)) < 36)
        return;
    for (int i = 0; i < 16; i++, at += 2) {
        at += *at == '-';

        const char *pair = (char[]){at[0], at[1], '\0'};

        id[i] = text_parse_number(&pair, 16);
    }
}

static uint64_t read_pid_namespace(void)
{
    char link[32] = "";
    const char *number = link + strlen("pid:[");

    kernel(SYS_readlinkat, AT_FDCWD, "/proc/self/ns/pid", link, sizeof(link) - 1);
    return text_parse_number(&number, 10);
}

static uint64_t read_start_ticks(const char *path)
{
    char line[512];

    if (kernel_read_file(path, line, sizeof(line)) <= 0)
        return 0;

    /* The second field is a name in brackets, which may hold anything. */
    const char *at = strrchr(line, ')');

    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at++)
        return 0;
    return rprof_unshifted_ticks(text_parse_number(&at, 10), time_namespace.offsets);
}

/* If no clock tick has passed since before the fork, the start time is known without /proc. */
static uint64_t find_start_ticks(const struct handoff *handoff)
{
    uint64_t earliest = handoff->boot_time_ns / RPROF_TICK_NS;

    if (handoff->sender.start_ticks && earliest && earliest == identity_boot_time() / RPROF_TICK_NS)
        return earliest;
    return read_start_ticks("/proc/self/stat");
}

void identity_of_self(struct rprof_identity *self, const struct handoff *handoff)
{
    uint32_t pid = kernel(SYS_getpid);

    *self = handoff->sender;
    if (handoff->kind == HANDOFF_SAME_PROCESS && pid == self->pid)
        return;

    /* In a new PID namespace, the parent's pid reads as 0. */
    if (handoff->kind != HANDOFF_CHILD || kernel(SYS_getppid) != handoff->sender.pid) {
        read_boot_id(self->boot_id);
        self->pid_namespace = read_pid_namespace();
    }
    self->pid = pid;
    self->start_ticks = find_start_ticks(handoff);
    self->start_is_rough = rprof_ticks_are_rough(time_namespace.offsets);
}

void identity_of_parent(struct rprof_identity *parent, const struct rprof_identity *self,
                        const struct handoff *handoff)
{
    char path[32];
    struct text text = text_in(path, sizeof(path));

    if (handoff->kind == HANDOFF_CHILD) {
        *parent = handoff->sender;
        return;
    }
    *parent = *self;
    parent->pid = kernel(SYS_getppid);
    text_add(&text, "/proc/");
    text_add_number(&text, parent->pid);
    text_add(&text, "/stat");
    parent->start_ticks = read_start_ticks(path);
}
