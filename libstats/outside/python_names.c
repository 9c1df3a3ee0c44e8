/* The names of Python's functions, and of its threads. */
#include <stdlib.h>

#include "base/array.h"
#include "cpython/objects.h"
#include "outside/python_state.h"
#include "rprof/fnv.h"
#include "symbols/naming.h"

enum {
    MOST_FUNCTIONS = 1 << 16,
    LONGEST_THREAD_NAME = 128,
};

/* By its texts, so that code which is compiled again and again has one number. 0 if it has none. */
static uint32_t number_function(struct python *python)
{
    struct cpython_reader *reader = &python->reader;
    uint32_t first_line = (uint32_t)cpython_first_line(reader), probes = 0;

    if (!cpython_code_names(reader))
        return 0;

    uint32_t hash =
        (uint32_t)hash_mix(rprof_fnv(RPROF_FNV_START, reader->name, strlen(reader->name)),
                           rprof_fnv(first_line, reader->path, strlen(reader->path)));

    for (uint32_t number; (number = index_next(&python->function_index, hash, &probes));) {
        const struct script_function *known = &python->functions[number - 1];

        if (known->first_line == first_line && strcmp(known->name, reader->name) == 0 &&
            strcmp(known->path, reader->path) == 0)
            return number;
    }

    struct script_function function = {strdup(reader->name), strdup(reader->path), first_line,
                                       cpython_role_of(reader->path, reader->name)};

    if (!function.name || !function.path || python->function_count == MOST_FUNCTIONS ||
        !array_grow(&python->functions, python->function_count, sizeof(function)) ||
        !index_add(&python->function_index, hash, python->function_count + 1)) {
        free(function.name);
        free(function.path);
        return UNNAMED_SCRIPT;
    }
    python->functions[python->function_count] = function;
    return ++python->function_count;
}

struct script_frame python_name_frame(struct python *python, const struct cpython_link *link)
{
    uint64_t key = hash_mix(hash_mix(cpython_code_key(&python->reader), (uint64_t)link->copy_index),
                            link->instruction);
    __auto_type known = &python->lines[key % KNOWN_LINES];

    if (known->key != key) {
        int32_t line = cpython_line(&python->reader, link);

        known->script = line == LINE_HIDDEN ? 0 : number_function(python);
        known->line = (uint32_t)line;
        known->key = known->script ? key : 0;
    }
    return (struct script_frame){known->script, known->line};
}

ais_id python_push(const struct python *python, struct ais_profile *profile, ais_id caller,
                   uint32_t script, uint32_t line)
{
    if (!python || script - 1 >= python->function_count)
        return symbolizer_push_marker(profile, caller, "[unknown]");

    const struct script_function *function = &python->functions[script - 1];

    /* Some instructions, such as a generator's first, belong to no line. */
    return naming_push(profile, caller,
                       (struct ais_function){function->name, function->path, AIS_FRAME_INTERPRETER},
                       (struct ais_location){.source = function->path,
                                             .line = line ? line : function->first_line});
}

/* Only from 3.14 on is the kernel told, and then 15 bytes. A thread begins in its Thread's method.
 */
const char *subject_python_name(struct subject *subject, const struct task *task)
{
    struct python *python = python_of(subject);
    char name[LONGEST_THREAD_NAME];

    if (!python)
        return NULL;
    python_take_stack(subject, task, false);
    if (python_role_at(python, python->stack.count - 1) != ROLE_CONDITION)
        return NULL;

    uintptr_t thread = python_local_at(python, python->stack.count - 1, 0);

    cpython_string(&python->reader, cpython_attribute(&python->reader, thread, "_name"), name,
                   sizeof(name));
    return *name ? profile_text(subject->profile, name) : NULL;
}
