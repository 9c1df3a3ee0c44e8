#include "lifecycle/image.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/startup.h"
#include "publish/scratch.h"

enum {
    ARGUMENT_BYTES = 4096,
};

/* The executable, then the arguments, each with its NUL. */
struct command {
    uint32_t executable_bytes;
    uint32_t bytes;
    uint32_t argument_count;
    bool cut;
    struct rprof_rank rank;
};

/* Kept for forked children: the program may write its title over the original. */
static struct command own;
static char *own_text;

static void add_arguments(struct command *command, char *text, size_t capacity,
                          char *const arguments[])
{
    command->bytes = command->executable_bytes;
    for (; arguments && *arguments && !command->cut; arguments++) {
        size_t room = capacity - command->bytes - 1;
        size_t length = strnlen(*arguments, room);

        memcpy(text + command->bytes, *arguments, length);
        text[command->bytes + length] = '\0';
        command->bytes += length + 1;
        command->argument_count++;
        command->cut = length + 1 >= room;
    }
}

static void set_executable(struct command *command, char *text, size_t capacity, const char *path)
{
    size_t length = strnlen(path, capacity - 1);

    memcpy(text, path, length);
    text[length] = '\0';
    command->executable_bytes = length + 1;
}

static void publish(struct writer *writer, const struct command *command, const char *text,
                    enum rprof_obstacle obstacle)
{
    rprof_ref strings = writer_text(writer, text, command->bytes - 1, NEED_SUMMARY);
    struct rprof_image *image =
        writer_append(writer, RPROF_IMAGES, 0, sizeof(*image), NEED_SUMMARY);

    if (!image)
        return;
    *image = (struct rprof_image){
        .start_ns = clock_now(),
        .executable = strings,
        .arguments = strings && command->argument_count ? strings + command->executable_bytes : 0,
        .argument_count = strings ? command->argument_count : 0,
        .obstacle = obstacle,
        .arguments_cut = command->cut || !strings,
        .rank = command->rank,
    };
    writer_publish(writer, RPROF_IMAGES);
    rprof_release(&segment.process->image, segment_ref(image));
}

/* The first look into its own folder of /proc costs a process as much as all else done here. */
static const char *find_executable(void)
{
    const char *as_run = (const char *)getauxval(AT_EXECFN) ?: "";

    if (*as_run == '/' && strncmp(as_run, "/dev/", 5) != 0 && strncmp(as_run, "/proc/", 6) != 0)
        return as_run;

    char *resolved = scratch_take(PATH_MAX);

    if (!resolved || kernel(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", resolved, PATH_MAX - 1) < 0)
        return as_run;
    return resolved;
}

static void learn_own_command(void)
{
    const char *executable = find_executable();
    size_t argument_bytes = 2;

    for (char **argument = startup_arguments(); *argument && argument_bytes < ARGUMENT_BYTES;
         argument++)
        argument_bytes += strlen(*argument) + 1;

    size_t capacity = strlen(executable) + 1 +
                      (argument_bytes < ARGUMENT_BYTES ? argument_bytes : ARGUMENT_BYTES);

    own_text = scratch_take(capacity);
    if (!own_text)
        return;
    set_executable(&own, own_text, capacity, executable);
    add_arguments(&own, own_text, capacity, startup_arguments());
    own.rank = rprof_rank_in(startup_environment());
}

void image_publish_own(struct writer *writer)
{
    if (!own_text)
        learn_own_command();
    if (own_text)
        publish(writer, &own, own_text, RPROF_NO_OBSTACLE);
    rprof_store(&writer->slot->image, segment.process->image);
}

void image_publish_unmeasured(struct writer *writer, const char *path, char *const arguments[],
                              char *const environment[], enum rprof_obstacle obstacle)
{
    struct command command = {.rank = rprof_rank_in(environment)};
    char text[1024]; /* the caller's stack may be small */

    set_executable(&command, text, sizeof(text) / 2, path);
    add_arguments(&command, text, sizeof(text), arguments);
    publish(writer, &command, text, obstacle);
}
