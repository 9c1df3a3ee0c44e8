/* What can happen to a parent around its vfork. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "../io/workload.h"

enum {
    STACK_BYTES = 1 << 20,
    SPAN_US = 200 * 1000,
};

static const char *child_program = "true";

static __attribute__((noinline)) void launch(void (*prepare)(void))
{
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        prepare();      // NOLINT(clang-analyzer-unix.Vfork)
        _exit(execlp(child_program, child_program, "0.1", NULL));
    }
    must(wait(NULL) > 0);
}

static void linger(void)
{
    usleep(SPAN_US);
}

static __attribute__((noinline)) void first_task(void)
{
    launch(linger);
    must(getpid() > 0);
}

static __attribute__((noinline)) void second_task(void)
{
    launch(linger);
    must(getppid() > 0);
}

/* The first stack is gone when the second task runs. */
static void *run_tasks(void *stacks)
{
    for (size_t i = 0; i < 2; i++) {
        ucontext_t back, task;

        getcontext(&task);
        task.uc_stack = (stack_t){(char *)stacks + i * STACK_BYTES, .ss_size = STACK_BYTES};
        task.uc_link = &back;
        makecontext(&task, i ? second_task : first_task, 0);
        swapcontext(&back, &task);
        munmap(task.uc_stack.ss_sp, STACK_BYTES);
    }
    return NULL;
}

static void coroutines(void)
{
    void *stacks =
        mmap(NULL, 2UL * STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;

    linger();
    must(pthread_create(&thread, NULL, run_tasks, stacks) == 0 && pthread_join(thread, NULL) == 0);
}

static void slow_to_start(void)
{
    child_program = "sleep";
    linger();
    launch(linger);
}

static void linger_in_handler(int signal)
{
    (void)signal;
    poll(NULL, 0, SPAN_US / 1000);
}

static void signal_parent(void)
{
    linger();
    kill(getppid(), SIGUSR1);
}

static void handler(void)
{
    signal(SIGUSR1, linger_in_handler);
    launch(signal_parent);
}

static void forbid_getrusage(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof(filter) / sizeof(*filter), filter};

    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void sandbox(void)
{
    launch(forbid_getrusage);
    sleep(1);
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {
        {"coroutines", coroutines},
        {"slow-to-start", slow_to_start},
        {"handler", handler},
        {"sandbox", sandbox},
        {NULL},
    };

    return run_scenario(scenarios, count > 1 ? words[1] : NULL);
}
