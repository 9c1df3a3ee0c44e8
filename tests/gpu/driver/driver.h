/*
 * A pretend amdgpu driver, preloaded under the real HSA runtime. It needs no device and no mount:
 *
 *   files.c      stands in for /dev/kfd, the render nodes, libdrm and the topology in /sys
 *   requests.c   answers the runtime's ioctls
 *   processor.c  consumes the queues' packets, as a GPU's command processor does
 *   traps.c      writes PC samples, as the runtime's trap handler does
 *
 * No GPU instruction is ever executed. A kernel takes the time that its script asks for.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <dlfcn.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum {
    FIRST_GPU_ID = 1000, /* as in the topology that rig.py writes */
    MAX_GPUS = 4,
    NS_PER_GPU_TICK = 10,
};

bool is_driver(int fd);

/* The folder that stands for the topology in /sys. */
const char *topology_folder(void);

uint64_t system_ns(void);

struct kfd_ioctl_create_queue_args;

int queue_create(struct kfd_ioctl_create_queue_args *request);
int queue_destroy(uint32_t id);

/* Held while a packet is processed. */
void processor_lock(void);
void processor_unlock(void);

/* What a GPU does to a signal when it has finished with something. */
void signal_decrement(uint64_t signal);

void trap_set_memory(uint32_t gpu_id, uint64_t address);
/* Returns 0 or an errno. */
int trap_request(void *request);
/* False if the GPU is not being sampled. */
bool trap_sample(uint32_t gpu_id, uint64_t pc, uint32_t workgroup);
