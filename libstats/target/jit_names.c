#include "target/jit_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clocks.h"
#include "rprof/values.h"

#define FIRST_PERIOD_NS (SECOND / 2)
#define LONGEST_PERIOD_NS (32 * SECOND)

static const struct {
    const char *variable;
    const char *flags;
} runtimes[JIT_SETTINGS] = {
    /* Without the first, Java before 17 would refuse to start. */
    {"JAVA_TOOL_OPTIONS", "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
                          "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer "
                          "-XX:+StartAttachListener"},
    /* --perf-basic-prof itself would always leave a log in the working directory. */
    {"NODE_OPTIONS", "--perf-basic-prof-only-functions --interpreted-frames-native-stack"},
};

bool jit_names_are_wanted(void)
{
    const char *value = getenv("AIS_STATS_JIT_NAMES");
    bool on;

    return value && rprof_parse_switch(value, &on) && on;
}

/* The user's own flags come last, and so prevail. */
bool jit_names_make_settings(char *settings[static JIT_SETTINGS])
{
    for (unsigned i = 0; i < JIT_SETTINGS; i++) {
        const char *own = getenv(runtimes[i].variable) ?: "";

        if (asprintf(&settings[i], "%s=%s%s%s", runtimes[i].variable, runtimes[i].flags,
                     *own ? " " : "", own) < 0) {
            settings[i] = NULL;
            return false;
        }
    }
    return true;
}

/* As `jcmd PID Compiler.perfmap` does: a version, an operation and three arguments. */
static void ask_java(struct jit_schedule *schedule, int pid)
{
    static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
    struct sockaddr_un address = {AF_UNIX};
    struct ucred peer;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return;
    snprintf(address.sun_path, sizeof(address.sun_path), "/tmp/.java_pid%d", pid);
    /* Anyone may leave a socket in /tmp. */
    schedule->has_asked =
        connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) == 0 &&
        peer.pid == pid && send(fd, request, sizeof(request), MSG_NOSIGNAL) > 0;
    schedule->connection = fd;
    if (!schedule->has_asked)
        close(fd);
}

void jit_names_hang_up(struct jit_schedule *schedule)
{
    if (schedule->has_asked)
        close(schedule->connection);
    schedule->has_asked = false;
}

void jit_names_poll(struct jit_schedule *schedule, int pid)
{
    uint64_t now_ns = now_on(CLOCK_MONOTONIC);

    if (now_ns < schedule->due_ns)
        return;
    jit_names_hang_up(schedule);
    if (schedule->period_ns)
        ask_java(schedule, pid);
    if (schedule->period_ns < LONGEST_PERIOD_NS)
        schedule->period_ns = 2 * schedule->period_ns ?: FIRST_PERIOD_NS;
    schedule->due_ns = now_ns + schedule->period_ns;
}
