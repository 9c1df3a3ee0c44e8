/*
 * Archivers, compilers and the like are given their files: the user can neither pack those nor have
 * them kept in memory, so visiting them is the job and no fault.
 */
#include "analysis/survey.h"
#include "rprof/names.h"

static bool is_file_tool(const struct ais_process *process)
{
    static const char *const tools[] = {
        "tar",       "bsdtar", "cpio",      "zip",     "unzip", "7z",      "dpkg",
        "rpm",       "cp",     "mv",        "install", "rsync", "scp",     "git",
        "svn",       "diff",   "grep",      "rg",      "ag",    "md5sum",  "sha1sum",
        "sha256sum", "b2sum",  "sha512sum", "make",    "gmake", "ninja",   "cmake",
        "ccache",    "cc1",    "cc1plus",   "f951",    "clang", "clang++", "rustc",
        "cargo",     "javac",  "ar",        "ld",      "ps",    "top",     NULL};
    const char *name = base_name(process->executable);
    size_t length = strcspn(name, "-."); /* clang-14, git-unpack-objects, ld.gold */

    for (const char *const *tool = tools; *tool; tool++) {
        if (strlen(*tool) == length && strncmp(*tool, name, length) == 0)
            return true;
    }
    return false;
}

bool made_by_file_tools(const struct ais_profile *profile, enum ais_op op, uint64_t calls)
{
    uint64_t by_tools = 0, by_others = 0;

    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        count_add(is_file_tool(process) ? &by_tools : &by_others,
                  op == AIS_OP_READ ? process->read.ops : process->write.ops);
    }
    return by_tools > calls / 2 && by_others < calls / 2;
}
