#include "proc/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clocks.h"

static struct rprof_identity self;
static bool usable;

static ssize_t read_file(const char *path, char *buffer, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);

    if (fd >= 0)
        close(fd);
    buffer[length < 0 ? 0 : length] = '\0';
    return length;
}

static void learn_self(void)
{
    char text[64] = "";
    struct stat namespace;

    self.pid = (uint32_t)getpid();
    self.start_is_rough = rprof_ticks_are_rough(clock_offsets());
    usable = readlink("/proc/self", text, sizeof(text) - 1) > 0 && atoi(text) == getpid();
    if (stat("/proc/self/ns/pid", &namespace) == 0)
        self.pid_namespace = namespace.st_ino;
    read_file("/proc/sys/kernel/random/boot_id", text, sizeof(text));
    const char *at = text;
    for (size_t i = 0; i < sizeof(self.boot_id) && sscanf(at, "%2hhx", &self.boot_id[i]) == 1; i++)
        at += 2 + (at[2] == '-');
}

const struct rprof_identity *proc_self(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, learn_self);
    return &self;
}

bool proc_is_usable(void)
{
    proc_self();
    return usable;
}

ssize_t proc_read(int pid, const char *name, char *buffer, size_t size)
{
    char path[64];

    buffer[0] = '\0';
    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return proc_is_usable() ? read_file(path, buffer, size) : -1;
}

uint64_t proc_namespace(int pid, const char *kind)
{
    char path[64];
    struct stat namespace;

    snprintf(path, sizeof(path), "/proc/%d/ns/%s", pid, kind);
    return proc_is_usable() && stat(path, &namespace) == 0 ? namespace.st_ino : 0;
}

#define PF_FORKNOEXEC 0x40 /* among the kernel's flags of a task */

bool proc_stat(int pid, struct proc_stat *stat)
{
    char text[1280];
    uint64_t field[53] = {0}; /* numbered as in proc(5) */

    proc_read(pid, "stat", text, sizeof(text));
    char *at = strrchr(text, ')');
    if (!at || strlen(at) < 4)
        return false;
    char state = at[2];
    at += 3;
    for (size_t i = 4; i < sizeof(field) / sizeof(*field); i++)
        field[i] = strtoull(at, &at, 10);
    *stat = (struct proc_stat){
        .ppid = (int)field[4],
        .zombie = (state == 'Z' || state == 'X') && field[20] <= 1,
        .has_reaped = field[11] != 0,
        .only_forked = field[9] & PF_FORKNOEXEC,
        .ends_quietly = field[38] != SIGCHLD,
        .wait_status = (int)field[52],
        .threads = field[20],
        .start_ticks = rprof_unshifted_ticks(field[22], clock_offsets()),
        .user_ticks = field[14],
        .system_ticks = field[15],
        .minor_faults = field[10],
        .major_faults = field[12],
    };
    return true;
}

static uint64_t tick_ns(void)
{
    return SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
}

uint64_t proc_age_ns(const struct proc_stat *stat)
{
    uint64_t now = now_on(CLOCK_BOOTTIME), start = stat->start_ticks * tick_ns();

    return now > start ? now - start : 0;
}

/* What follows `label`, which starts with a newline, or NULL. */
static char *after(char *text, const char *label)
{
    char *found = strstr(text, label);

    return found ? found + strlen(label) : NULL;
}

static void take(char *text, const char *label, uint64_t scale, uint64_t *value)
{
    char *digits = after(text, label);

    if (digits)
        *value = strtoull(digits, NULL, 10) * scale;
}

enum {
    STATUS_BYTES = 16384, /* room for a long list of groups */
};

bool proc_identify(int pid, struct rprof_identity *identity, uid_t *user, int *leader)
{
    char text[STATUS_BYTES];
    struct proc_stat stat;
    uint64_t group = (uint64_t)pid;

    *identity = *proc_self();
    identity->pid = (uint32_t)pid;
    *user = geteuid();
    *leader = pid;
    if (!proc_is_usable())
        return kill(pid, 0) == 0 || errno == EPERM;
    if (proc_read(pid, "status", text, sizeof(text)) <= 0)
        return false;
    take(text, "\nTgid:", 1, &group);
    *leader = (int)group;
    if (!proc_stat(*leader, &stat))
        return false;
    identity->pid = (uint32_t)group;
    identity->start_ticks = stat.start_ticks;
    identity->pid_namespace = proc_namespace(*leader, "pid");

    char *at = after(text, "\nUid:");
    if (at)
        sscanf(at, "%*u %u", user);
    for (at = after(text, "\nNStgid:"); at && *at == '\t';)
        identity->pid = (uint32_t)strtoul(at + 1, &at, 10);
    return true;
}

static bool either_unknown_or_equal(uint64_t a, uint64_t b)
{
    return !a || !b || a == b;
}

bool identity_same_boot(const struct rprof_identity *a, const struct rprof_identity *b)
{
    static const uint8_t unknown[sizeof(a->boot_id)];

    return memcmp(a->boot_id, b->boot_id, sizeof(unknown)) == 0 ||
           memcmp(a->boot_id, unknown, sizeof(unknown)) == 0 ||
           memcmp(b->boot_id, unknown, sizeof(unknown)) == 0;
}

static bool started_together(const struct rprof_identity *a, const struct rprof_identity *b)
{
    bool adjacent = a->start_ticks + 1 == b->start_ticks || b->start_ticks + 1 == a->start_ticks;

    return either_unknown_or_equal(a->start_ticks, b->start_ticks) ||
           (adjacent && (a->start_is_rough || b->start_is_rough));
}

bool proc_stat_is_of(const struct proc_stat *stat, const struct rprof_identity *identity)
{
    struct rprof_identity seen = *proc_self();

    seen.start_ticks = stat->start_ticks;
    return started_together(&seen, identity);
}

bool identity_matches(const struct rprof_identity *a, const struct rprof_identity *b)
{
    return a->pid == b->pid && either_unknown_or_equal(a->pid_namespace, b->pid_namespace) &&
           started_together(a, b) && identity_same_boot(a, b);
}

/* The next name in a folder of /proc that is a number, or 0. */
static int next_id(DIR *folder)
{
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (atoi(entry->d_name) > 0)
            return atoi(entry->d_name);
    if (folder)
        closedir(folder);
    return 0;
}

static int find_in_other_namespace(const struct rprof_identity *identity)
{
    DIR *all = proc_is_usable() ? opendir("/proc") : NULL;
    struct rprof_identity seen;
    uid_t user;

    for (int pid; all && (pid = next_id(all));) {
        if (proc_namespace(pid, "pid") == identity->pid_namespace &&
            proc_identify(pid, &seen, &user, &pid) && identity_matches(&seen, identity)) {
            closedir(all);
            return pid;
        }
    }
    return 0;
}

int proc_find(const struct rprof_identity *identity)
{
    int pid = (int)identity->pid;
    struct proc_stat stat;

    if (pid <= 0 || !identity_same_boot(identity, proc_self()))
        return 0;
    if (!either_unknown_or_equal(identity->pid_namespace, self.pid_namespace))
        return find_in_other_namespace(identity);
    if (kill(pid, 0) < 0 && errno == ESRCH)
        return 0;
    if (proc_stat(pid, &stat) && !proc_stat_is_of(&stat, identity))
        return 0;
    return pid;
}

bool proc_is_zombie(int pid)
{
    struct proc_stat stat;

    return proc_stat(pid, &stat) && stat.zombie;
}

/* Its memory goes first. */
bool proc_is_ending(int pid)
{
    char pages[4];

    return proc_read(pid, "statm", pages, sizeof(pages)) <= 0 || pages[0] == '0';
}

bool proc_has_ended(int pid)
{
    return !proc_find(&(struct rprof_identity){.pid = (uint32_t)pid}) || proc_is_zombie(pid);
}

/* The CPU clock is exact; the ticks only say how to split it. */
static void read_cpu_time(int pid, const struct proc_stat *stat, struct ais_usage *usage)
{
    uint64_t ticks = stat->user_ticks + stat->system_ticks, total = ticks * tick_ns();
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) == 0)
        total = now_on(clock) ?: total;
    usage->system_ns =
        ticks ? (uint64_t)((double)total * (double)stat->system_ticks / (double)ticks) : 0;
    usage->user_ns = total - usage->system_ns;
}

void proc_usage(int pid, const struct proc_stat *stat, struct ais_usage *usage)
{
    char text[STATUS_BYTES];

    read_cpu_time(pid, stat, usage);
    usage->minor_faults = stat->minor_faults;
    usage->major_faults = stat->major_faults;

    proc_read(pid, "status", text, sizeof(text));
    take(text, "\nVmRSS:", 1024, &usage->resident_bytes);
    take(text, "\nVmHWM:", 1024, &usage->peak_resident_bytes);
    if (stat->threads == 1) { /* these are the first thread's alone */
        take(text, "\nvoluntary_ctxt_switches:", 1, &usage->voluntary_switches);
        take(text, "\nnonvoluntary_ctxt_switches:", 1, &usage->involuntary_switches);
    }

    /* The kernel adds a reaped child's I/O to its parent's, but not to the parent's thread's. */
    char thread_io[32];
    snprintf(thread_io, sizeof(thread_io), "task/%d/io", pid);
    if (stat->has_reaped && stat->threads > 1)
        return;
    proc_read(pid, stat->has_reaped ? thread_io : "io", text, sizeof(text));
    take(text, "rchar:", 1, &usage->syscall_read_bytes);
    take(text, "\nwchar:", 1, &usage->syscall_write_bytes);
    take(text, "\nread_bytes:", 1, &usage->storage_read_bytes);
    take(text, "\nwrite_bytes:", 1, &usage->storage_write_bytes);
}

struct rprof_rank proc_rank(int pid)
{
    enum {
        ENVIRONMENT_BYTES = 1 << 20,
        VARIABLES = 1 << 14
    };
    struct {
        char text[ENVIRONMENT_BYTES];
        char *entries[VARIABLES + 1];
    } *environment = malloc(sizeof(*environment));
    size_t count = 0;

    if (!environment)
        return (struct rprof_rank){RPROF_NO_RANK};
    ssize_t length = proc_read(pid, "environ", environment->text, ENVIRONMENT_BYTES);
    for (ssize_t at = 0; at < length && count < VARIABLES;
         at += (ssize_t)strlen(environment->text + at) + 1)
        environment->entries[count++] = environment->text + at;
    environment->entries[count] = NULL;

    struct rprof_rank rank = rprof_rank_in(environment->entries);
    free(environment);
    return rank;
}

uint64_t proc_own_peak_bytes(void)
{
    char text[STATUS_BYTES];
    uint64_t bytes = AIS_UNKNOWN;

    proc_read(getpid(), "status", text, sizeof(text));
    take(text, "\nVmHWM:", 1024, &bytes);
    return bytes;
}

static void children_by_search(int pid, proc_visitor *visit, void *context)
{
    DIR *all = opendir("/proc");
    struct proc_stat stat;

    for (int other; (other = next_id(all));)
        if (proc_stat(other, &stat) && stat.ppid == pid)
            visit(other, context);
}

void proc_children(int pid, proc_visitor *visit, void *context)
{
    char path[64];

    if (!proc_is_usable())
        return;
    if (access("/proc/thread-self/children", F_OK) < 0) {
        children_by_search(pid, visit, context);
        return;
    }
    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    for (int thread, child; (thread = next_id(threads));) {
        snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, thread);
        FILE *list = fopen(path, "re");
        while (list && fscanf(list, "%d", &child) == 1)
            visit(child, context);
        if (list)
            fclose(list);
    }
}
