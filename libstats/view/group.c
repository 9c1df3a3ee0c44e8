/* Folding each directory's files into one row, in a copy of the profile. */
#include "view/shaping.h"

#include "base/counts.h"
#include "profile/import.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Where the excluded files go, so that their samples keep a row to refer to. */
static const char excluded_path[] = "[excluded]";

/* Devices, pipes and sockets keep their rows. A directory joins the files in it. */
static void move_to_directory(struct ais_profile *copy, struct ais_file *file)
{
    const char *slash = strrchr(file->path, '/');
    char directory[PATH_MAX];

    if (!slash || file->path[0] != '/' || (size_t)(slash - file->path) + 2 > sizeof directory)
        return;
    if (file->kind == AIS_KIND_DIRECTORY && slash[1]) {
        file->path = profile_format(copy, "%s/", file->path);
    } else if (file->kind <= AIS_KIND_FILE || file->kind == AIS_KIND_DIRECTORY) {
        *(char *)mempcpy(directory, file->path, slash + 1 - file->path) = '\0';
        file->path = profile_text(copy, directory);
    } else {
        return;
    }
    file->flags |= AIS_FILE_FOLDED;
    if (file->kind != AIS_KIND_FILE)
        file->size = AIS_UNKNOWN;
}

static void import_files(struct import *import, struct view *view)
{
    for (ais_id id = 1; id <= ais_profile_count(view->profile, AIS_FILES); id++) {
        struct ais_file file =
            *(const struct ais_file *)ais_profile_row(view->profile, AIS_FILES, id);

        if (view->excluded && view->excluded[id])
            file.path = excluded_path;
        move_to_directory(import->profile, &file);

        /* A directory's size is the sum of its files', not the largest. */
        uint64_t size = file.size;
        file.size = AIS_UNKNOWN;
        ais_id group = import_row(import, schema_of(AIS_FILES), &file);
        count_add(&((struct ais_file *)profile_edit(import->profile, AIS_FILES, group))->size,
                  size);
        view->members[group] += file.kind != AIS_KIND_DIRECTORY;
    }
}

bool view_group(struct view *view)
{
    size_t ids = (size_t)ais_profile_count(view->profile, AIS_FILES) + 1;

    view->copy = profile_new();
    view->members = calloc(ids, sizeof *view->members);
    if (!view->copy || !view->members)
        return false;

    struct import import = {view->copy, .keeps_derived = true};
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++) {
        if ((*schema)->table == AIS_FILES)
            import_files(&import, view);
        else
            import_table(&import, *schema, view->profile);
    }
    import_finish(&import);

    if (view->excluded) {
        ais_id group = profile_find(view->copy, AIS_FILES, &(struct ais_file){excluded_path});

        memset(view->excluded, 0, ids * sizeof *view->excluded);
        view->excluded[group] = group != 0;
    }
    bool is_whole = profile_seal_as(view->copy, view->profile);
    view->profile = view->copy;
    return is_whole;
}
