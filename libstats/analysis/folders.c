/*
 * Each file belongs to its directory, unless that is one of many alike: then they all belong to the
 * directory above, as the classes of an image dataset do.
 */
#include <limits.h>
#include <stdlib.h>

#include "analysis/paths.h"
#include "analysis/survey.h"
#include "profile/builder.h"

enum {
    /* Further down, a directory has only its parent listed: each of the others costs a copy. */
    LISTED_LEVELS = 32,
    LISTED_BYTES = 512,

    MANY_SUBDIRECTORIES = 8,
    MANY_CROWDED_SUBDIRECTORIES = 2,
};

/* Numbered as the rows of survey.names, where a parent comes before its children. */
struct directory {
    ais_id parent;
    uint32_t files; /* with those of the subdirectories, if it absorbs them */
    uint32_t files_below;
    uint32_t subdirectories;
    uint32_t crowded_subdirectories;
    uint32_t folder;
    bool is_shared;
    bool absorbs;
};

/* Its subdirectories have nothing to do with each other, unlike those of a container's /data. */
static bool is_shared(const char *directory)
{
    static const char *const shared[] = {"/",     "/dev/", "/etc/",  "/home/", "/lib/", "/media/",
                                         "/mnt/", "/opt/", "/proc/", "/root/", "/run/", "/srv/",
                                         "/sys/", "/tmp/", "/usr/",  "/var/"};

    for (size_t i = 0; i < sizeof(shared) / sizeof(shared[0]); i++) {
        if (strcmp(directory, shared[i]) == 0)
            return true;
    }
    return false;
}

static bool runs_python(const struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (starts_with(base_name(process->executable), "python"))
            return true;
    }
    for (ais_id id = ais_profile_count(profile, AIS_FUNCTIONS); id; id--) {
        const struct ais_function *function = ais_profile_row(profile, AIS_FUNCTIONS, id);

        if (function->kind == AIS_FRAME_INTERPRETER)
            return true;
    }
    return false;
}

/* A profile's table of mounts serves as a set of paths, with the parent's id for a node. */
static ais_id add_directory(struct ais_profile *names, const char *path, size_t length)
{
    char copy[PATH_MAX];
    struct ais_mount row = {.path = copy};

    if (!length || length >= sizeof(copy) - 1)
        length = 1;
    memcpy(copy, path, length);
    if (copy[length - 1] != '/')
        copy[length++] = '/';
    copy[length] = '\0';

    ais_id id = profile_find(names, AIS_MOUNTS, &row);

    if (id)
        return id;

    const char *parent_end = memrchr(copy, '/', length - 1);
    unsigned level = 0;

    for (char *end = copy; (end = strchr(end, '/'));) {
        char next = *++end;

        if ((++level > LISTED_LEVELS || end - copy > LISTED_BYTES) && end <= parent_end)
            continue;
        *end = '\0';
        row.numa_node = (int32_t)id;
        id = profile_intern(names, AIS_MOUNTS, &row);
        *end = next;
    }
    return id;
}

/* Leaves each file's directory in folder_of. A directory is its own. */
static void list_directories(struct survey *survey)
{
    const char *previous = "";
    size_t previous_length = 0;
    ais_id directory = 0;

    for (ais_id id = 1; id <= ais_profile_count(survey->profile, AIS_FILES); id++) {
        const struct ais_file *file = ais_profile_row(survey->profile, AIS_FILES, id);
        size_t length = file->kind == AIS_KIND_DIRECTORY
                            ? strlen(file->path)
                            : (size_t)(base_name(file->path) - file->path);

        if (file->path[0] != '/' || file->kind > AIS_KIND_DIRECTORY)
            continue;
        if (length != previous_length || memcmp(file->path, previous, length) != 0)
            directory = add_directory(survey->names, file->path, length);
        previous = file->path;
        previous_length = length;
        survey->folder_of[id] = directory;
    }
}

static void decide_absorption(struct directory *directories, ais_id count)
{
    for (ais_id id = count; id; id--) {
        struct directory *directory = &directories[id], *parent = &directories[directory->parent];

        if (directory->folder == PYTHON_MODULES)
            continue;
        directory->absorbs = !directory->is_shared &&
                             (directory->subdirectories >= MANY_SUBDIRECTORIES ||
                              directory->crowded_subdirectories >= MANY_CROWDED_SUBDIRECTORIES);
        parent->files_below += directory->files + directory->files_below;
        if (directory->absorbs)
            directory->files += directory->files_below;
        parent->subdirectories += directory->files > 0;
        parent->crowded_subdirectories += directory->files >= CROWDED_FOLDER_FILES;
    }
}

static void assign_folders(struct survey *survey, struct directory *directories, ais_id count)
{
    for (ais_id id = 1; id <= count; id++) {
        struct directory *directory = &directories[id], *parent = &directories[directory->parent];
        const struct ais_mount *name = ais_profile_row(survey->names, AIS_MOUNTS, id);

        if (directory->folder == PYTHON_MODULES)
            continue;
        if (parent->absorbs) {
            directory->absorbs = true;
            directory->folder = parent->folder;
        } else if (directory->files) {
            directory->folder = survey->folder_count++;
            survey->folders[directory->folder].path = name->path;
        }
    }
}

static void group_files(struct survey *survey, struct directory *directories, ais_id count)
{
    ais_id files = ais_profile_count(survey->profile, AIS_FILES);
    bool python = runs_python(survey->profile);

    for (ais_id id = 1; id <= count; id++) {
        const struct ais_mount *name = ais_profile_row(survey->names, AIS_MOUNTS, id);

        directories[id].parent = name->numa_node;
        directories[id].is_shared = is_shared(name->path);
        if (python && is_python_library(name->path))
            directories[id].folder = PYTHON_MODULES;
    }
    for (ais_id id = 1; id <= files; id++)
        directories[survey->folder_of[id]].files++;
    decide_absorption(directories, count);

    survey->folders[NO_FOLDER].path = "";
    survey->folders[PYTHON_MODULES].path = "[Python's modules]";
    survey->folder_count = PYTHON_MODULES + 1;
    assign_folders(survey, directories, count);
    for (ais_id id = 1; id <= files; id++) {
        survey->folder_of[id] = directories[survey->folder_of[id]].folder;
        survey->folders[survey->folder_of[id]].files++;
    }
}

bool survey_folders(struct survey *survey)
{
    survey->names = profile_new();
    survey->folder_of = calloc(ais_profile_count(survey->profile, AIS_FILES) + 1, sizeof(uint32_t));
    if (!survey->names || !survey->folder_of)
        return false;
    list_directories(survey);

    ais_id count = ais_profile_count(survey->names, AIS_MOUNTS);
    struct directory *directories = calloc(count + 1, sizeof(*directories));

    survey->folders = calloc(count + PYTHON_MODULES + 1, sizeof(*survey->folders));

    bool done = directories && survey->folders && profile_is_whole(survey->names);

    if (done)
        group_files(survey, directories, count);
    free(directories);
    return done;
}
