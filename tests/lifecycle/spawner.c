/*
 * spawner WAY [scrub]: appends 1000 bytes to ./parent, makes a child or a new image in that way,
 * which appends 777 bytes to ./child and exits with 7, and then appends 1000 more.
 */
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>

#include "cpu.h"
#include "workload.h"

#define WAY(name) (strcmp(way, name) == 0)

#if !__GLIBC_PREREQ(2, 34)
#define _Fork fork
#define execveat(...) syscall(SYS_execveat, __VA_ARGS__)
#endif

static char program[4096];
static char *const child_arguments[] = {program, "child", NULL};
static _Alignas(16) char stack[64 * 1024];

static int be_child(void *unused)
{
    (void)unused;
    append("child", 777);
    return 7;
}

static int be_new_image(void)
{
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    return be_child(NULL);
}

static int run_new_image(void *unused)
{
    (void)unused;
    execv(program, child_arguments);
    _exit(126);
}

static pid_t by_copying(const char *way)
{
    int master;

    if (WAY("fork"))
        return fork();
    if (WAY("_Fork"))
        return _Fork();
    if (WAY("forkpty"))
        return forkpty(&master, NULL, NULL, NULL);
    if (WAY("syscall-clone"))
        return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (WAY("instruction-clone"))
        return (pid_t)cpu_syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0, 0);
    return -1;
}

static pid_t by_vfork(void)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

    if (child == 0) {
        execv(program, child_arguments);
        _exit(126);
    }
    return child;
}

static pid_t by_spawning(const char *way)
{
    const char *path = program;
    pid_t child = -1;

    if (WAY("vfork"))
        return by_vfork();
    if (WAY("clone"))
        return clone(be_child, stack + sizeof(stack), SIGCHLD, NULL);
    if (WAY("clone-vfork"))
        return clone(run_new_image, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    if (WAY("clone-vm"))
        return clone(run_new_image, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL);
    if (WAY("posix_spawn"))
        posix_spawn(&child, path, NULL, NULL, child_arguments, environ);
    if (WAY("posix_spawnp"))
        posix_spawnp(&child, strrchr(path, '/') + 1, NULL, NULL, child_arguments, environ);
    return child;
}

static void replace_image(const char *way)
{
    const char *path = program, *name = strrchr(path, '/') + 1;

    if (WAY("execve"))
        execve(path, child_arguments, environ);
    if (WAY("execv"))
        execv(path, child_arguments);
    if (WAY("execvp"))
        execvp(name, child_arguments);
    if (WAY("execvpe"))
        execvpe(name, child_arguments, environ);
    if (WAY("execl"))
        execl(path, path, "child", NULL);
    if (WAY("execlp"))
        execlp(name, path, "child", NULL);
    if (WAY("execle"))
        execle(path, path, "child", NULL, environ);
    if (WAY("fexecve"))
        fexecve(open(path, O_PATH | O_CLOEXEC), child_arguments, environ);
    if (WAY("execveat"))
        execveat(open("/", O_PATH | O_CLOEXEC), path + 1, child_arguments, environ, 0);
    if (WAY("syscall-execve"))
        syscall(SYS_execve, path, child_arguments, environ);
    if (WAY("instruction-execve"))
        cpu_syscall(SYS_execve, (long)path, (long)child_arguments, (long)environ, 0, 0, 0);
}

static int by_shell(const char *way)
{
    char command[8192], line[4096];

    snprintf(command, sizeof(command), "exec '%s' child", program);
    if (WAY("system"))
        return system(command); // NOLINT(cert-env33-c)

    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)

    if (!output)
        err(1, "popen");
    while (fgets(line, sizeof(line), output))
        fputs(line, stdout);
    return pclose(output);
}

static int run_child(const char *way)
{
    if (WAY("system") || WAY("popen"))
        return by_shell(way);
    replace_image(way);

    pid_t child = by_copying(way);

    if (child == 0)
        _exit(be_child(NULL));
    return status_of(child > 0 ? child : by_spawning(way));
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";

    if (WAY("child"))
        return be_new_image();
    snprintf(program, sizeof(program), "%s", arguments[0]);
    if (count > 2) {
        char *folder = strndup(arguments[0], strrchr(arguments[0], '/') - arguments[0]);

        clearenv();
        setenv("PATH", folder, 1);
        free(folder);
    }
    append("parent", 1000);
    if (WAY("daemon")) {
        must(daemon(1, 1), "daemon");
        return be_child(NULL);
    }
    printf("status %#x\n", run_child(way));
    append("parent", 1000);
    return 0;
}
