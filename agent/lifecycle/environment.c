#include "lifecycle/environment.h"

#include <limits.h>
#include <string.h>

#include "calls/inherit.h"
#include "lifecycle/settings.h"
#include "thread/thread.h"

#define PRELOAD "LD_PRELOAD"
#define AGENT_NAME "libais-agent.so"
#define PATHS_VARIABLE "AIS_STATS_PATHS"

enum {
    PATHS_BYTES = 2048,
    OWN_ENTRIES = 4, /* LD_PRELOAD, the paths, the handoff and the NULL */
};

/* The array grows from the start of the room; the strings stand after its greatest length. */
struct builder {
    char **entries;
    size_t count;
    char *free;
    char *end;
};

const char *environment_find(char *const environment[], const char *name)
{
    for (; environment && *environment; environment++) {
        const char *value = variable_value(*environment, name);

        if (value)
            return value;
    }
    return NULL;
}

/* The loader heeds the last one. */
static const char *find_preload(char *const environment[])
{
    const char *found = NULL;

    for (; environment && *environment; environment++)
        found = variable_value(*environment, PRELOAD) ? *environment : found;
    return found;
}

static const char *libraries_of(const char *preload)
{
    return preload + sizeof(PRELOAD);
}

static bool is_separator(char letter)
{
    return letter == ':' || letter == ' ';
}

/* Where LD_PRELOAD names an agent, this one or another; or NULL. */
static const char *find_agent(const char *preload, size_t *length)
{
    for (const char *at = preload ? libraries_of(preload) : ""; *at; at += *length) {
        const char *name = at += is_separator(*at);

        for (*length = 0; at[*length] && !is_separator(at[*length]); ++*length)
            name = at[*length] == '/' ? at + *length + 1 : name;
        if (strncmp(name, AGENT_NAME, strlen(AGENT_NAME)) == 0 ||
            (strncmp(at, settings.agent_path, *length) == 0 && !settings.agent_path[*length]))
            return at;
    }
    return NULL;
}

/* A relative path would be lost at the first chdir. */
static bool preloads_agent(const char *preload)
{
    size_t length = 0;
    const char *agent = find_agent(preload, &length);

    return agent && (*agent == '/' || !memchr(agent, '/', length));
}

/* These speak of one exec only. */
static bool is_transient(const char *variable)
{
    return variable_value(variable, HANDOFF_VARIABLE) || variable_value(variable, PATHS_VARIABLE);
}

/* Not strcmp, which each forked child would look up afresh, at the cost of three page faults. */
static bool is_same(const char *a, const char *b)
{
    return strncmp(a, b, PATH_MAX) == 0;
}

/* Whether it is the segments' directory, by the relative name that this image was given. */
static bool is_relative_directory(const char *value)
{
    return settings.relative_directory && is_same(value, settings.relative_directory);
}

static bool lacks_setting(char *const environment[], const char *setting)
{
    const char *value = environment_find(environment, setting);

    if (!value)
        return !is_transient(setting);
    return variable_value(setting, SETTING_DIRECTORY) && is_relative_directory(value);
}

bool environment_is_intact(char *const original[])
{
    for (const char *setting = NULL; (setting = settings_next(setting));) {
        if (lacks_setting(original, setting))
            return false;
    }
    return preloads_agent(find_preload(original));
}

bool environment_leaves_segment(char *const original[])
{
    static const char deciding[][24] = {SETTING_DIRECTORY, "AIS_STATS_RUN", "AIS_STATS_LEVEL"};

    for (size_t i = 0; i < countof(deciding); i++) {
        const char *theirs = environment_find(original, deciding[i]);
        const char *ours = agent_setting(deciding[i]);

        if (theirs && !is_same(theirs, ours ? ours : "") &&
            !(i == 0 && is_relative_directory(theirs)))
            return true;
    }
    return false;
}

static size_t greatest_count(char *const original[])
{
    size_t count = OWN_ENTRIES;

    for (; original && *original; original++)
        count++;
    for (const char *setting = NULL; (setting = settings_next(setting));)
        count++;
    return count;
}

size_t environment_bytes(char *const original[])
{
    const char *preload = find_preload(original);
    size_t bytes = greatest_count(original) * sizeof(char *) + PATHS_BYTES + HANDOFF_BYTES +
                   sizeof("," PRELOAD "," PATHS_VARIABLE);

    for (const char *setting = NULL; (setting = settings_next(setting));)
        bytes += strchr(setting, '=') - setting + 1;
    return bytes + strlen(preload ? preload : PRELOAD "=") + strlen(settings.agent_path) + 2;
}

static struct builder builder_in(void *room, size_t bytes, char *const original[])
{
    return (struct builder){
        .entries = room,
        .free = (char *)room + greatest_count(original) * sizeof(char *),
        .end = (char *)room + bytes,
    };
}

static struct text begin_string(struct builder *builder)
{
    return text_in(builder->free, builder->end - builder->free);
}

static char *end_string(struct builder *builder, size_t length)
{
    char *string = builder->free;

    builder->free += length + 1;
    return string;
}

static void append(struct builder *builder, const char *variable)
{
    builder->entries[builder->count++] = (char *)variable;
}

/* Copies the entries, with `replacement`, if any, in the place of `preload`. */
static void copy_entries(struct builder *builder, char *const original[], const char *preload,
                         const char *replacement)
{
    for (; original && *original; original++) {
        const char *variable = *original == preload ? replacement : *original;

        if (variable && !is_transient(variable))
            append(builder, variable);
    }
}

/* Adds LD_PRELOAD as it is, but for the agent and one separator. */
static void add_other_libraries(struct text *text, const char *preload)
{
    size_t length = 0;
    const char *agent = find_agent(preload, &length);

    if (!agent) {
        text_add(text, preload ? preload : PRELOAD "=");
        return;
    }

    bool first = agent == libraries_of(preload);

    text_add_bytes(text, preload, agent - preload - !first);
    text_add(text, agent + length + (first && agent[length]));
}

char **environment_without_agent(void *room, size_t bytes, char *const original[])
{
    struct builder builder = builder_in(room, bytes, original);
    struct text others = begin_string(&builder);
    const char *preload = find_preload(original);
    size_t length;

    add_other_libraries(&others, preload);
    copy_entries(&builder, original, find_agent(preload, &length) ? preload : NULL,
                 *libraries_of(others.bytes) ? others.bytes : NULL);
    append(&builder, NULL);
    return builder.entries;
}

/* Returns LD_PRELOAD with the agent at its end, and has the handoff say where to cut it off. */
static const char *extend_preload(struct builder *builder, const char *preload,
                                  struct handoff *handoff)
{
    struct text text = begin_string(builder);
    size_t length;

    add_other_libraries(&text, preload);
    if (preload && !find_agent(preload, &length))
        handoff->preload_length = text.length + 1;
    if (*libraries_of(text.bytes))
        text_add(&text, ":");
    text_add(&text, settings.agent_path);
    return end_string(builder, text.length);
}

char **environment_with_agent(void *room, size_t bytes, char *const original[],
                              struct handoff handoff)
{
    struct builder builder = builder_in(room, bytes, original);
    const char *preload = find_preload(original);
    const char *extended =
        preloads_agent(preload) ? preload : extend_preload(&builder, preload, &handoff);

    copy_entries(&builder, original, preload, extended);

    size_t visible = builder.count;
    size_t paths_length = io_paths_for_exec(builder.free, PATHS_BYTES);

    if (paths_length)
        append(&builder, end_string(&builder, strlen(builder.free)));
    if (!preload)
        append(&builder, extended);
    for (const char *setting = NULL; (setting = settings_next(setting));) {
        if (lacks_setting(original, setting))
            append(&builder, setting);
    }

    struct text text = begin_string(&builder);

    handoff_write(&text, &handoff);
    for (char **hidden = builder.entries + visible; hidden < builder.entries + builder.count;
         hidden++) {
        text_add(&text, ",");
        text_add_bytes(&text, *hidden, strchr(*hidden, '=') - *hidden);
    }
    append(&builder, text.bytes);
    append(&builder, NULL);
    return builder.entries;
}
