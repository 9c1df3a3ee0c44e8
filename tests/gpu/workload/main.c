/* Reading commands, and those that concern the process. */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static char *arguments;

static void run_command(void);
static void run_commands(void);

const char *next_word(void)
{
    const char *word = strsep(&arguments, " \n");

    return word ? word : "";
}

int64_t next_number(void)
{
    return strtoll(next_word(), NULL, 0);
}

bool is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

void answer(const char *name, int64_t value)
{
    printf(", \"%s\": %" PRId64, name, value);
}

void check(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        abort();
    }
}

/* fork COMMAND...: a child runs the rest of the line, and exits. */
static void fork_child(void)
{
    int status = -1;

    fflush(stdout);

    pid_t child = fork();

    if (child == 0) {
        run_command();
        fflush(stdout);
        _exit(0);
    }
    waitpid(child, &status, 0);
    answer("child", child);
    answer("child_status", status);
}

/* end kill|_exit|exec */
static void end(void)
{
    const char *how = next_word();

    puts("}");
    fflush(stdout);
    if (is(how, "kill"))
        raise(SIGKILL);
    if (is(how, "exec"))
        execl("/bin/true", "true", NULL);
    _exit(0);
}

/* variable NAME VALUE: whether the environment has just that, where "-" stands for none. */
static void variable(void)
{
    const char *value = getenv(next_word());

    answer("equal", is(value ? value : "-", next_word()));
}

static void sleep_for(void)
{
    usleep(next_number());
}

/* read PATH BYTES COUNT: from the start of the file each time. */
static void read_file(void)
{
    int fd = open(next_word(), O_RDONLY);
    size_t bytes = next_number();
    void *buffer = malloc(bytes);

    for (int64_t count = next_number(); count > 0; count--)
        check(pread(fd, buffer, bytes, 0) == (ssize_t)bytes, "pread");
    free(buffer);
    close(fd);
}

static void *take_over(void *first)
{
    pthread_join((pthread_t)first, NULL);
    /* The join returns a moment before the kernel takes the thread's memory away. */
    for (char path[1]; readlink("/proc/self/exe", path, sizeof(path)) > 0;)
        usleep(1000);
    puts("}");
    fflush(stdout);
    run_commands();
    exit(0);
}

/* The first thread ends, and another runs the remaining commands. */
static void hand_over(void)
{
    pthread_t thread;

    check(pthread_create(&thread, NULL, take_over, (void *)pthread_self()) == 0, "pthread_create");
    pthread_exit(NULL);
}

static const struct command process_commands[] = {
    {"fork", fork_child},
    {"end", end},
    {"variable", variable},
    {"sleep", sleep_for},
    {"read", read_file},
    {"hand_over", hand_over},
    {0},
};

static void run_command(void)
{
    static const struct command *const lists[] = {
        process_commands, runtime_commands, dispatch_commands, memory_commands, storage_commands,
    };
    const char *name = next_word();

    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
        for (const struct command *command = lists[i]; command->name; command++) {
            if (is(name, command->name)) {
                command->run();
                return;
            }
        }
    }
    check(false, name);
}

static void run_commands(void)
{
    char line[4096];

    while ((arguments = fgets(line, sizeof(line), stdin))) {
        printf("{\"pid\": %d", getpid());
        run_command();
        puts("}");
        fflush(stdout);
    }
}

int main(void)
{
    run_commands();
    return 0;
}
