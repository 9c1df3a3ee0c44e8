#include "lifecycle/settings.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "lifecycle/environment.h"
#include "lifecycle/handoff.h"
#include "platform/kernel.h"
#include "platform/loaded.h"
#include "platform/startup.h"
#include "platform/text.h"
#include "publish/gaps.h"
#include "publish/scratch.h"
#include "rprof/values.h"
#include "thread/thread.h"

enum {
    SMALLEST_CAP = 64 << 10,
};

struct settings settings;

static bool ignored_a_setting;

/* NULL if the working directory has no name. */
static const char *made_absolute(const char *path)
{
    size_t capacity = PATH_MAX + strlen(path) + 1;
    char *buffer = scratch_take(capacity);
    long bytes = buffer ? kernel(SYS_getcwd, buffer, PATH_MAX) : 0;

    if (bytes <= 0 || *buffer != '/')
        return NULL;

    struct text text = {.bytes = buffer, .capacity = capacity, .length = bytes - 1};

    text_add(&text, "/");
    text_add(&text, path);
    return buffer;
}

static bool is_setting(const char *variable)
{
    if (variable[0] == 'H')
        return variable_value(variable, "HIPFILE_STATS_LEVEL");
    return variable[0] == 'A' && strncmp(variable, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0 &&
           strchr(variable, '=') && !variable_value(variable, HANDOFF_VARIABLE);
}

static void copy_variable(const char *variable)
{
    const char *directory = variable_value(variable, SETTING_DIRECTORY);

    if (directory && settings.relative_directory) {
        text_add(&setting_copies, SETTING_DIRECTORY "=");
        variable = settings.directory;
    }
    text_add_bytes(&setting_copies, variable, strlen(variable) + 1);
}

static void choose_directory(const char *given)
{
    const char *absolute = !*given ? NULL : *given == '/' ? given : made_absolute(given);

    settings.directory = absolute;
    settings.relative_directory =
        absolute && absolute != given ? absolute + strlen(absolute) - strlen(given) : NULL;
}

/* Last first, so that a variable which the parent's agent appended wins. */
static void copy_variables(void)
{
    char **first = startup_environment(), **at = first;
    const char *directory = "";
    size_t bytes = 1;

    for (; *at; at++) {
        if (!is_setting(*at))
            continue;
        bytes += strlen(*at) + 1;
        directory = variable_value(*at, SETTING_DIRECTORY) ?: directory;
    }
    choose_directory(directory);
    bytes += settings.relative_directory ? strlen(settings.directory) : 0;

    char *room = scratch_take(bytes);

    if (!room)
        return;
    setting_copies = text_in(room, bytes);
    while (at-- > first) {
        if (is_setting(*at) && !agent_setting(*at))
            copy_variable(*at);
    }
}

static const char *find_agent_path(void)
{
    const struct link_map *agent = loaded_agent();

    if (!agent)
        return NULL;
    return agent->l_name[0] == '/' ? agent->l_name : made_absolute(agent->l_name);
}

static bool parse_switch(const char *value, bool fallback)
{
    bool on = fallback;

    ignored_a_setting |= value && *value && !rprof_parse_switch(value, &on);
    return on;
}

static uint32_t parse_cap(const char *value)
{
    if (!value || !*value)
        return RPROF_DEFAULT_CAP;

    uint64_t bytes = rprof_parse_size(value);

    if (!bytes) {
        ignored_a_setting = true;
        return RPROF_DEFAULT_CAP;
    }
    return bytes < SMALLEST_CAP ? SMALLEST_CAP : bytes > RPROF_MAX_CAP ? RPROF_MAX_CAP : bytes;
}

static void add_run(uint64_t id)
{
    for (size_t i = 0; i < RPROF_MAX_RUNS; i++) {
        if (!settings.run_ids[i] || settings.run_ids[i] == id) {
            settings.run_ids[i] = id;
            return;
        }
    }
}

/* A launcher in a scrubbed environment cannot name the runs around it; its agent hands them on. */
static void find_runs(const char *list)
{
    for (; list && *list; list++) {
        add_run(text_parse_number(&list, 16));
        if (*list != ':')
            break;
    }
    for (size_t i = 0; i < RPROF_MAX_RUNS; i++)
        add_run(received.run_ids[i]);
}

/* Its tools would print the agent's probes of memory as errors of the program's. */
static bool under_valgrind(void)
{
    const char *preload = environment_find(startup_environment(), "LD_PRELOAD");

    return preload && strstr(preload, "/vgpreload_core");
}

void settings_load(void)
{
    copy_variables();

    const char *level = agent_setting("AIS_STATS_LEVEL");
    const char *directory = agent_setting(SETTING_DIRECTORY);

    /* In a setuid program the settings would be someone else's. */
    settings.enabled =
        !getauxval(AT_SECURE) && !under_valgrind() &&
        parse_switch(level && *level ? level : agent_setting("HIPFILE_STATS_LEVEL"), true);
    settings.keep = parse_switch(agent_setting("AIS_STATS_KEEP"), false);
    settings.children = parse_switch(agent_setting("AIS_STATS_CHILDREN"), true);
    settings.memory = parse_switch(agent_setting("AIS_STATS_MEMORY"), true);
    settings.cap_bytes = parse_cap(agent_setting("AIS_STATS_MAX_SIZE"));
    settings.directory = directory && *directory ? directory : RPROF_DEFAULT_DIR;
    settings.agent_path = find_agent_path();
    find_runs(agent_setting("AIS_STATS_RUN"));
}

void settings_report_faults(void)
{
    static struct gap bad_setting = {
        "bad-setting",
        "An AIS_STATS_* variable was not understood, and its default was used. A switch is 0 or 1; "
        "a size is written like 64M.",
    };

    if (ignored_a_setting)
        gap_add(&bad_setting, 1);
}
