/*
 * A program that does what each line of its input says, and answers each with a line of JSON that
 * holds its own counts. Any call that fails unexpectedly ends it.
 */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

struct command {
    const char *name;
    void (*run)(void);
};

/* Each list ends at a command without a name. */
extern const struct command runtime_commands[], dispatch_commands[], memory_commands[],
    storage_commands[];

/* The command's next argument; "" or 0 if it has no more. */
const char *next_word(void);
int64_t next_number(void);
bool is(const char *word, const char *wanted);

/* Adds a member to the answer. */
void answer(const char *name, int64_t value);

#define CHECK(call) check((call) == 0, #call)
void check(bool holds, const char *what);

struct agent {
    hsa_agent_t handle;
    hsa_amd_memory_pool_t pool, fine_grained_pool;
};

/* `gpu` is the one that the command of that name chose. */
extern struct agent cpu, gpus[], *gpu;

void *allocate(const struct agent *agent, size_t bytes);
hsa_signal_t new_signal(hsa_signal_value_t value);
void wait_for(hsa_signal_t signal);
uint64_t kernel_object(const char *name);
void forget_queues(void);
