/* The work that the runtime itself gives a GPU. These layouts are private to ROCm 5.2 and 6.3. */
#pragma once

#include <hsa/hsa.h>

/* Does what one of the runtime's copy and fill kernels would. False for any other kernel. */
bool run_builtin_kernel(const hsa_kernel_dispatch_packet_t *packet);

/* Runs the PM4 commands that a vendor packet points to. */
void run_commands(const uint32_t packet[16]);

/* The address of a kernel's first instruction. */
uint64_t kernel_entry(uint64_t kernel_object);
