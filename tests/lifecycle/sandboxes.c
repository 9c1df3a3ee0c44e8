/* Programs that restrict themselves, and then go on working. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "workload.h"

enum {
    UNSUPPORTED = 77,
    WORKERS = 2,
};

static int output;
static bool restricted;
static unsigned started, finished;
static volatile sig_atomic_t stray_signals;

static unsigned verdict_named(const char *name)
{
    if (strcmp(name, "eperm") == 0)
        return SECCOMP_RET_ERRNO | EPERM;
    return strcmp(name, "trap") == 0 ? SECCOMP_RET_TRAP : SECCOMP_RET_KILL_PROCESS;
}

static void install(const unsigned *calls, size_t count, unsigned listed, unsigned others,
                    unsigned flags)
{
    struct sock_filter steps[32] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_fprog filter = {1, steps};

    for (size_t i = 0; i < count; i++) {
        steps[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[i], 0, 1);
        steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET, listed);
    }
    steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET, others);
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
    must(flags ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter)
               : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter),
         "seccomp");
}

static void allow_little(const char *verdict, unsigned flags)
{
    static const unsigned calls[] = {SYS_write, SYS_kill, SYS_exit_group};

    install(calls, sizeof(calls) / sizeof(*calls), SECCOMP_RET_ALLOW, verdict_named(verdict),
            flags);
}

/* For several ticks, and with no clock. */
static void work(void)
{
    for (int i = 0; i < 20; i++) {
        for (volatile int j = 0; j < 1000000; j++)
            continue;
        put(output, 1);
    }
}

static void finish(void)
{
    work();
    put(STDOUT_FILENO, 1 + stray_signals);
    _exit(0);
}

/* allow-list VERDICT. Signals that are ignored by default must stay harmless. */
static void allow_list(char **arguments)
{
    pid_t self = getpid();

    allow_little(arguments[0], 0);
    kill(self, SIGURG);
    kill(self, SIGWINCH);
    finish();
}

/* Busy in the agent's wrappers as the filter comes. It may not even exit. */
static void *work_on(void *unused)
{
    burn(60);
    __atomic_fetch_add(&started, 1, __ATOMIC_SEQ_CST);
    while (!__atomic_load_n(&restricted, __ATOMIC_SEQ_CST))
        put(output, 1);
    work();
    __atomic_fetch_add(&finished, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&restricted, __ATOMIC_SEQ_CST))
        continue;
    return unused;
}

static void count_signal(int number)
{
    (void)number;
    stray_signals = 1;
}

/* all-threads VERDICT [handlers] */
static void all_threads(char **arguments)
{
    pthread_t thread;

    if (arguments[1]) {
        signal(SIGURG, count_signal);
        signal(SIGWINCH, count_signal);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, work_on, NULL);
    while (__atomic_load_n(&started, __ATOMIC_SEQ_CST) < WORKERS)
        usleep(1000);
    allow_little(arguments[0], SECCOMP_FILTER_FLAG_TSYNC);
    __atomic_store_n(&restricted, true, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&finished, __ATOMIC_SEQ_CST) < WORKERS)
        continue;
    finish();
}

static void deny_one(char **arguments)
{
    unsigned call = (unsigned)strtol(arguments[1], NULL, 10);

    install(&call, 1, verdict_named(arguments[0]), SECCOMP_RET_ALLOW, 0);
}

/* deny VERDICT NUMBER [PROGRAM...] */
static void deny(char **arguments)
{
    deny_one(arguments);
    if (arguments[2])
        must(execvp(arguments[2], arguments + 2), arguments[2]);
    finish();
}

/* deny-after-vfork VERDICT NUMBER PROGRAM... */
static void deny_after_vfork(char **arguments)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

    if (child == 0)
        deny(arguments); /* NOLINT(clang-analyzer-unix.Vfork) */
    printf("%#x\n", status_of(child));
}

/* forbid THING [by-number] */
static void forbid(char **arguments)
{
    enum {
        DISPATCH = 59,
        ARCH_SET_CPUID = 0x1012
    };
    static volatile char blocked;
    long result = -1;

    if (strcmp(arguments[0], "counter") == 0) {
        result = arguments[1] ? syscall(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV)
                              : prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    } else if (strcmp(arguments[0], "calls") == 0) {
        result = arguments[1] ? syscall(SYS_prctl, DISPATCH, 1L, 0L, 0L, &blocked)
                              : prctl(DISPATCH, 1L, 0L, 0L, &blocked);
        blocked = 1;
        for (volatile int i = 0; i < 20000000; i++)
            continue;
        blocked = 0;
    } else {
#ifdef SYS_arch_prctl
        extern int arch_prctl(int option, unsigned long argument);

        result = arguments[1] ? syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0L)
                              : arch_prctl(ARCH_SET_CPUID, 0);
#endif
    }
    if (result < 0)
        exit(UNSUPPORTED);
    finish();
}

/* landlock PROGRAM...: from then on only the system's own files can be read. */
static void landlock(char **arguments)
{
    enum {
        CREATE_RULESET = 444,
        ADD_RULE,
        RESTRICT_SELF,
        PATH_BENEATH = 1,
        READ_FILE = 4
    };
    static const char *const folders[] = {"/usr", "/lib", "/bin", "/etc"};
    uint64_t handled = READ_FILE;
    long rules = syscall(CREATE_RULESET, &handled, sizeof(handled), 0L);

    if (rules < 0)
        exit(UNSUPPORTED);
    for (size_t i = 0; i < sizeof(folders) / sizeof(*folders); i++) {
        uint64_t rule[] = {READ_FILE, (uint64_t)open(folders[i], O_PATH | O_CLOEXEC)};

        must(syscall(ADD_RULE, rules, (long)PATH_BENEATH, rule, 0L), folders[i]);
    }
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
    must(syscall(RESTRICT_SELF, rules, 0L), "landlock_restrict_self");
    must(execv(arguments[0], arguments), arguments[0]);
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {
        {"allow-list", allow_list},
        {"all-threads", all_threads},
        {"deny", deny},
        {"deny-after-vfork", deny_after_vfork},
        {"forbid", forbid},
        {"landlock", landlock},
        {0},
    };

    (void)count;
    output = (int)must(open("output", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "output");
    put(output, 500);
    return run_mode(modes, arguments);
}
