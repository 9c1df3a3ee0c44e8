/* libc's tree walkers. They list, examine and enter directories without any wrapper seeing it. */
#include <fts.h>
#include <ftw.h>

#include "calls/paths.h"
#include "platform/next.h"
#include "publish/gaps.h"

static struct gap unseen = {
    .id = "directory-walk",
    .message =
        "The program walked directories with nftw or fts, whose own listings and stats "
        "happen inside libc and are not counted. Their CPU time shows under those functions.",
};

static void walk_begins(bool changes_directory)
{
    if (agent_active())
        gap_add(&unseen, 1);
    paths_count_walks(changes_directory);
}

static int walk_ends(bool changes_directory, int result)
{
    paths_count_walks(-changes_directory);
    return result;
}

EXPORT int ftw(const char *path, __ftw_func_t visit, int depth)
{
    walk_begins(false);
    return NEXT(ftw)(path, visit, depth);
}

EXPORT int ftw64(const char *path, __ftw64_func_t visit, int depth)
{
    walk_begins(false);
    return NEXT(ftw64)(path, visit, depth);
}

EXPORT int nftw(const char *path, __nftw_func_t visit, int depth, int flags)
{
    walk_begins(flags & FTW_CHDIR);
    return walk_ends(flags & FTW_CHDIR, NEXT(nftw)(path, visit, depth, flags));
}

EXPORT int nftw64(const char *path, __nftw64_func_t visit, int depth, int flags)
{
    walk_begins(flags & FTW_CHDIR);
    return walk_ends(flags & FTW_CHDIR, NEXT(nftw64)(path, visit, depth, flags));
}

static void *step_taken(void *entry)
{
    paths_forget_cwd();
    if (!entry && agent_active())
        gap_add(&unseen, 1);
    return entry;
}

EXPORT FTSENT *fts_read(FTS *walk)
{
    return step_taken(NEXT(fts_read)(walk));
}

EXPORT FTSENT64 *fts64_read(FTS64 *walk)
{
    return step_taken(NEXT(fts64_read)(walk));
}
