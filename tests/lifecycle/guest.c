/* Programs that would notice a careless guest. Each prints what it sees. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <grp.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "workload.h"

static void print_entries(const char *path, bool names)
{
    DIR *folder = opendir(path);
    int count = 0;

    if (!folder)
        err(1, "%s", path);
    for (struct dirent *entry; (entry = readdir(folder)); count++)
        printf("%s ", names ? entry->d_name : "");
    printf("%d in %s\n", count, path);
    closedir(folder);
}

static void descriptors(char **arguments)
{
    (void)arguments;
    printf("first %d\n", create("first"));
    print_entries("/proc/self/fd", true);
    print_entries("/proc/self/task", false);
    fflush(stdout);
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    if (create("after") != 0)
        exit(1);
    put(0, 500);

    pid_t child = fork();

    if (child == 0)
        _exit(create("after") != 1);
    exit(status_of(child));
}

static void *grow_and_compute(void *unused)
{
    must((long)mmap(NULL, 64 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
         "mmap");
    /* Touching fresh memory may take any CPU time, and brings no point. */
    burn(clock() / (CLOCKS_PER_SEC / 1000) + 900);
    return unused;
}

static void second_thread(char **arguments)
{
    pthread_t thread;

    (void)arguments;
    pthread_create(&thread, NULL, grow_and_compute, NULL);
    pthread_join(thread, NULL);
}

static void sibling(char **arguments)
{
    (void)arguments;
    printf("%d", dlopen("$ORIGIN/libearly.so", RTLD_NOW) != NULL);
    printf("%d\n", dlopen("libgreedy_malloc.so", RTLD_NOW) != NULL);
}

static void print_signals(char **arguments)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");

    (void)arguments;
    burn(30);
    while (status && fgets(line, sizeof(line), status)) {
        if (strncmp(line, "Sig", 3) == 0 && line[3] != 'Q')
            fputs(line, stdout);
    }
}

static void burn_then_exec(char **arguments)
{
    sigset_t all;

    sigfillset(&all);
    if (strcmp(arguments[0], "blocked") == 0)
        sigprocmask(SIG_BLOCK, &all, NULL);
    burn(60);
    execve(arguments[1], arguments + 1, (char *[]){NULL});
    err(1, "execve");
}

static void print_result(const char *what, int result)
{
    printf("%s %d %d\n", what, result, errno);
    errno = 1234;
}

static void failing_execs(char **arguments)
{
    char **volatile bad = (char **)8, *plain[] = {"x", NULL};
    char *unmeasured[] = {"LD_TRACE_LOADED_OBJECTS=1", NULL};
    char *huge = calloc(1, 1 << 20);
    pid_t child;

    (void)arguments;
    if (!huge)
        err(1, "calloc");
    memset(huge, 'x', (1 << 20) - 1);
    close(create("unrunnable"));
    print_result("missing", execv("/nonexistent", plain));
    print_result("unrunnable", execv("unrunnable", plain));
    print_result("folder", execv("/", plain));
    print_result("unfound", execvp("no-such-program", plain));
    print_result("empty", execvp("", plain));
    print_result("bad path", execve((char *)bad, plain, environ));
    print_result("bad arguments", execve("/bin/true", bad, environ));
    print_result("bad environment", execve("/bin/true", plain, bad));
    print_result("bad variable", execve("/bin/true", plain, (char *[]){"A=", (char *)bad, NULL}));
    print_result("bad word", execve("/bin/true", (char *[]){"x", (char *)bad, NULL}, unmeasured));
    print_result("too long", execv("/bin/true", (char *[]){huge, NULL}));
    print_result("bad descriptor", fexecve(999, plain, environ));
    print_result("spawn", posix_spawn(&child, "/nonexistent", NULL, NULL, plain, environ));
    print_result("no pid", posix_spawn(NULL, "/bin/true", NULL, NULL, plain, NULL));
    print_result("wait", wait(NULL) > 0);
    print_result("no child", wait(NULL));
    free(huge);
    append("after", 500);
}

// NOLINTBEGIN(cert-env33-c)
static void *run_long_command(void *unused)
{
    return system(": > started; exec sleep 600") ? unused : NULL;
}

static void on_interrupt(int number)
{
    (void)number;
    _exit(3);
}

static void shell(char **arguments)
{
    struct sigaction action;
    pthread_t thread;

    (void)arguments;
    signal(SIGINT, on_interrupt);
    signal(SIGQUIT, SIG_IGN);
    printf("%d %#x %#x\n", system(NULL), system("exit 5"), system("kill -INT $PPID $$"));
    printf("%#x\n", system("kill -QUIT $$; exit 6"));
    pthread_create(&thread, NULL, run_long_command, NULL);
    while (access("started", F_OK) < 0)
        usleep(1000);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    sigaction(SIGINT, NULL, &action);
    printf("%d %d %d\n", wait(NULL), action.sa_handler == on_interrupt, unlink("started"));
}

static void run_everywhere(char **command)
{
    must(system("echo system"), "system");
    pclose(popen("echo popen >&2", "r"));
    execv(command[0], command);
    err(1, "execv");
}
// NOLINTEND(cert-env33-c)

static void change_root(char **arguments)
{
    append("before", 100);
    must(chroot(arguments[0]), "chroot");
    must(chdir("/"), "chdir");
    run_everywhere(arguments + 1);
}

static void drop_privileges(char **arguments)
{
    append("before", 100);
    must(setgroups(0, NULL) | setgid(65534) | setuid(65534), "setuid");
    run_everywhere(arguments);
}

static void lock_memory(char **arguments)
{
    (void)arguments;
    printf("%d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
    append("after", 500);
}

static void use_up_descriptors(char **arguments)
{
    int fd = create("after");

    (void)arguments;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16});
    while (dup(fd) >= 0)
        continue;
    put(fd, 500);

    pid_t child = fork();

    if (child == 0)
        _exit(5);
    printf("%#x\n", status_of(child));
}

/* Long enough for the agent to calibrate its clock. */
static void trap_floating_point(char **arguments)
{
    int fd = create("after");

    (void)arguments;
    printf("%#x\n", fetestexcept(FE_ALL_EXCEPT));
    feenableexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 500; i++) {
        put(fd, 1);
        usleep(100);
    }
    printf("%#x\n", fetestexcept(FE_ALL_EXCEPT));
}

static void show_lock(char **arguments)
{
    struct flock lock = {.l_type = F_WRLCK};

    must(fcntl((int)must(open(arguments[0], O_RDONLY), arguments[0]), F_OFD_GETLK, &lock), "fcntl");
    puts(lock.l_type == F_UNLCK ? "free" : "held");
}

/* run HOW PROGRAM... */
static void run_program(char **arguments)
{
    pid_t child;

    if (strcmp(arguments[0], "exec") == 0)
        must(execv(arguments[1], arguments + 1), "execv");
    /* A file that is open for writing cannot be run, but is inspected all the same. */
    if (posix_spawn(&child, arguments[1], NULL, NULL, arguments + 1, environ) == 0)
        status_of(child);
}

/* lock WAY FILE HOW PROGRAM...: in a new process, which is known to have had no lock before. */
static void lock_and_run(char **arguments)
{
    struct flock lock = {.l_type = F_RDLCK};
    pid_t child = fork();

    if (child)
        exit(status_of(child) != 0);

    bool by_lockf = strcmp(arguments[0], "lockf") == 0;
    int fd = (int)must(open(arguments[1], by_lockf ? O_RDWR : O_RDONLY), arguments[1]);

    if (by_lockf)
        must(lockf(fd, F_LOCK, 0), "lockf");
    else if (strcmp(arguments[0], "syscall") == 0)
        must(syscall(SYS_fcntl, fd, F_SETLKW, &lock), "fcntl");
    else
        must(fcntl(fd, F_SETLK, &lock), "fcntl");
    run_program(arguments + 2);
    show_lock(arguments + 1);
}

static void strict_sandbox(char **arguments)
{
    int fd = create("after");

    (void)arguments;
    put(fd, 500);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0)
        exit(77);
    for (volatile long i = 0; i < 50000000; i++)
        continue;
    put(STDOUT_FILENO, 1);
    syscall(SYS_exit, 0);
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {
        {"descriptors", descriptors},
        {"second-thread", second_thread},
        {"sibling", sibling},
        {"signals", print_signals},
        {"burn-then-exec", burn_then_exec},
        {"failing-execs", failing_execs},
        {"shell", shell},
        {"chroot", change_root},
        {"drop-privileges", drop_privileges},
        {"mlockall", lock_memory},
        {"no-descriptors", use_up_descriptors},
        {"floating-point", trap_floating_point},
        {"show-lock", show_lock},
        {"run", run_program},
        {"lock", lock_and_run},
        {"strict-sandbox", strict_sandbox},
        {0},
    };

    (void)count;
    return run_mode(modes, arguments);
}
