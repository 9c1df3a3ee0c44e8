/*
 * Whether the agent can be loaded into a program, judged from its file before it is run. The agent
 * and the launcher both ask, each with its own way of making a system call.
 */
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "rprof/process.h"

/* Returns a negative errno on failure. */
typedef long rprof_system_call(long number, long a, long b, long c, long d);

enum {
    RPROF_SCRIPT_LINE_BYTES = 256, /* as much of a #! line as the kernel reads */
    RPROF_SCRIPT_DEPTH = 5,
};

/* An open program. Its first bytes usually answer every question. */
struct rprof_program {
    rprof_system_call *call;
    long fd;
    size_t head_bytes;
    char head[1024];
};

static inline bool rprof_program_read(const struct rprof_program *program, uint64_t offset,
                                      void *to, size_t bytes)
{
    if (offset <= program->head_bytes && bytes <= program->head_bytes - offset) {
        memcpy(to, program->head + offset, bytes);
        return true;
    }
    return program->call(SYS_pread64, program->fd, (long)to, (long)bytes, (long)offset) ==
           (long)bytes;
}

/* A shared object that runs with no interpreter is the loader itself. */
static inline bool rprof_program_has_soname(const struct rprof_program *program,
                                            const Elf64_Phdr *dynamic)
{
    Elf64_Dyn entry = {0};

    for (uint64_t at = 0; at < dynamic->p_filesz && at < 64 * sizeof(entry); at += sizeof(entry)) {
        if (!rprof_program_read(program, dynamic->p_offset + at, &entry, sizeof(entry)))
            return false;
        if (entry.d_tag == DT_SONAME)
            return true;
    }
    return false;
}

static inline enum rprof_obstacle rprof_loader_obstacle(const struct rprof_program *program,
                                                        const Elf64_Phdr *interpreter)
{
    char path[RPROF_SCRIPT_LINE_BYTES] = "";

    if (interpreter->p_filesz >= sizeof(path) ||
        !rprof_program_read(program, interpreter->p_offset, path, interpreter->p_filesz))
        return RPROF_NO_OBSTACLE;
    for (const char *at = path; *at; at++) {
        if (*at == '/' && (strncmp(at, "/ld-musl", 8) == 0 || strncmp(at, "/ld64-uClibc", 12) == 0))
            return RPROF_OTHER_LIBC;
    }
    return RPROF_NO_OBSTACLE;
}

static inline enum rprof_obstacle rprof_elf_obstacle(const struct rprof_program *program)
{
    extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));
    Elf64_Ehdr header = {0};
    Elf64_Phdr entry = {0}, dynamic = {0};

    if (!rprof_program_read(program, 0, &header, sizeof(header)) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return RPROF_NO_OBSTACLE;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != __ehdr_start.e_machine)
        return RPROF_FOREIGN_PROGRAM;

    for (unsigned i = 0; i < header.e_phnum; i++) {
        if (!rprof_program_read(program, header.e_phoff + i * sizeof(entry), &entry, sizeof(entry)))
            return RPROF_NO_OBSTACLE;
        if (entry.p_type == PT_INTERP)
            return rprof_loader_obstacle(program, &entry);
        if (entry.p_type == PT_DYNAMIC)
            dynamic = entry;
    }
    return rprof_program_has_soname(program, &dynamic) ? RPROF_NO_OBSTACLE : RPROF_STATIC_PROGRAM;
}

static inline bool rprof_program_may_change_ids(const struct rprof_program *program)
{
    struct statfs mount = {0};

    program->call(SYS_fstatfs, program->fd, (long)&mount, 0, 0);
    return !(mount.f_flags & ST_NOSUID) &&
           program->call(SYS_prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0) != 1;
}

/* Whether the loader will run in its secure mode, in which it ignores the agent. */
static inline bool rprof_program_is_privileged(const struct rprof_program *program,
                                               const struct stat *status)
{
    rprof_system_call *call = program->call;
    uid_t user = 0, effective_user = 0, saved_user;
    gid_t group = 0, effective_group = 0, saved_group;

    call(SYS_getresuid, (long)&user, (long)&effective_user, (long)&saved_user, 0);
    call(SYS_getresgid, (long)&group, (long)&effective_group, (long)&saved_group, 0);
    if (user != effective_user || group != effective_group)
        return true;

    bool asks = ((status->st_mode & S_ISUID) && status->st_uid != user) ||
                ((status->st_mode & S_ISGID) && status->st_gid != group) ||
                (user && call(SYS_fgetxattr, program->fd, (long)"security.capability", 0, 0) > 0);

    return asks && rprof_program_may_change_ids(program);
}

/* Copies the interpreter that a script names, or returns false if this is no script. */
static inline bool rprof_script_interpreter(struct rprof_program *program, char *interpreter)
{
    if (program->head_bytes < 2 || memcmp(program->head, "#!", 2) != 0)
        return false;
    program->head[RPROF_SCRIPT_LINE_BYTES] = '\0';

    const char *name = program->head + 2;

    while (*name == ' ' || *name == '\t')
        name++;
    while (*name && *name != ' ' && *name != '\t' && *name != '\n')
        *interpreter++ = *name++;
    *interpreter = '\0';
    return true;
}

/* Follows #! lines. What cannot be read or understood is given the benefit of the doubt. */
static inline enum rprof_obstacle rprof_program_obstacle(rprof_system_call *call, int directory_fd,
                                                         const char *path)
{
    char interpreter[RPROF_SCRIPT_LINE_BYTES];

    for (int depth = 0; depth < RPROF_SCRIPT_DEPTH; depth++) {
        struct rprof_program program = {.call = call};
        struct stat status = {0};

        /* Opening a device or a FIFO would have effects of its own. */
        if (call(SYS_newfstatat, directory_fd, (long)path, (long)&status, 0) < 0 ||
            !S_ISREG(status.st_mode))
            break;
        program.fd = call(SYS_openat, directory_fd, (long)path, O_RDONLY | O_CLOEXEC, 0);

        long bytes = call(SYS_pread64, program.fd, (long)program.head, sizeof(program.head), 0);

        program.head_bytes = bytes > 0 ? (size_t)bytes : 0;

        bool is_script = rprof_script_interpreter(&program, interpreter);
        enum rprof_obstacle obstacle = is_script ? RPROF_NO_OBSTACLE : rprof_elf_obstacle(&program);

        if (!is_script && !obstacle && rprof_program_is_privileged(&program, &status))
            obstacle = RPROF_PRIVILEGED_PROGRAM;
        if (program.fd >= 0)
            call(SYS_close, program.fd, 0, 0, 0);
        if (!is_script)
            return obstacle;
        directory_fd = AT_FDCWD;
        path = interpreter;
    }
    return RPROF_NO_OBSTACLE;
}

/* The others ignore LD_PRELOAD in silence, and may pass it on to children that can use it. */
static inline bool rprof_obstacle_refuses_preload(enum rprof_obstacle obstacle)
{
    return obstacle != RPROF_NO_OBSTACLE && obstacle != RPROF_STATIC_PROGRAM &&
           obstacle != RPROF_PRIVILEGED_PROGRAM;
}
