/* The service's kernel locks on a segment, which rprof/sampling.h lays out. */
#pragma once

#include <ais-stats/base.h>

#include "rprof/sampling.h"

/* Who holds a lock. */
struct user {
    uint32_t pid;
    bool visible; /* it is in this process's PID namespace */
};

/* Another open description of the file `fd`, or -1. */
int lock_reopen(int fd, int flags);

/* Waits briefly for the gate. `fd` is writable. */
enum ais_status gate_enter(int fd);
void gate_leave(int fd);

/* A lock that ends with seat_leave() or with this process, whatever children it has forked. */
enum ais_status seat_take(int fd, uint32_t device, enum rprof_role role, void **seat);
/* Accepts a NULL seat, and leaves one. */
void seat_leave(void **seat);

/* Whether anyone, this process included, has such a seat. */
bool seat_is_taken(int fd, uint32_t device, enum rprof_role role, struct user *user);

/* The command line of a process, cut to fit; "" if it cannot be read. */
void command_of(uint32_t pid, char *text, size_t capacity);

/* The reader's side of rprof/gpu_claim.h: who else samples a GPU, and how. */
struct gpu_holder {
    int pid; /* 0 if it is in another PID namespace */
    struct rprof_configuration configuration;
};

/*
 * Whether a process other than `target` holds a GPU. `device_name` is that of the GPU's record in
 * the sampling service, which starts with its PCI address.
 */
bool gpu_is_held(const char *device_name, int target, struct gpu_holder *holder);
