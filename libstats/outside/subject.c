#include "outside/subject.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc/sandbox.h"

void subject_list(struct subject *subject)
{
    free(subject->tasks);
    subject->tasks = tasks_list(subject->pid, &subject->count);
}

/*
 * Unlike process_vm_readv(), this descriptor stays with the image that it was opened for. A first
 * thread that has ended has neither memory nor descriptors, so a living one stands for the process.
 */
void subject_open(struct subject *subject)
{
    char path[32];

    if (subject->is_open || !subject->count)
        return;
    subject->code.pid = subject->tasks[0].tid;
    snprintf(path, sizeof(path), "/proc/%d/mem", subject->code.pid);
    subject->memory = open(path, O_RDONLY | O_CLOEXEC);
    subject->is_open = true;
    if (subject->memory >= 0)
        code_map_read(&subject->code);
}

void subject_close(struct subject *subject)
{
    if (subject->is_open && subject->memory >= 0)
        close(subject->memory);
    code_map_free(&subject->code);
    sockets_free(&subject->sockets);
    subject->code = (struct code_map){0};
    subject->sockets = (struct sockets){0};
    subject->is_open = false;
}

size_t subject_read(const struct subject *subject, uint64_t address, void *to, size_t bytes)
{
    ssize_t length = subject->is_open ? pread(subject->memory, to, bytes, (off_t)address) : 0;

    return length > 0 ? (size_t)length : 0;
}

uint64_t subject_word(const struct subject *subject, uint64_t address)
{
    uint64_t word;

    return subject_read(subject, address, &word, sizeof(word)) == sizeof(word) ? word : 0;
}

/* The list of robust mutexes is in the thread's descriptor, which for the first is elsewhere. */
uint64_t subject_stack_base(const struct subject *subject, int tid)
{
    uint64_t list = 0, bytes;

    if (tid != subject->pid)
        sandbox_syscall(SYS_get_robust_list, tid, (long)&list, (long)&bytes, 0, 0);
    return list;
}

const struct task *subject_task(const struct subject *subject, int inner_tid)
{
    for (size_t i = 0; i < subject->count; i++) {
        if (subject->tasks[i].inner_tid == inner_tid)
            return &subject->tasks[i];
    }
    return NULL;
}
