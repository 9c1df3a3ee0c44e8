/* Noticing that a program uses an NVIDIA GPU, whose kernels the agent cannot see. */
#pragma once

enum {
    /*
     * The ioctl with which CUDA's driver starts, from uvm_linux_ioctl.h. cuInit cannot be wrapped:
     * libraries that load CUDA on demand use that name for functions of their own.
     */
    NVIDIA_UVM_INITIALIZE = 0x30000001,
};

/* Safe in a signal handler. */
void nvidia_note_use(void);
