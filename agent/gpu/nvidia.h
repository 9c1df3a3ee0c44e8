/* Noticing that a program uses an NVIDIA GPU, whose kernels the agent cannot see. */
#pragma once

enum {
    /* The ioctl with which CUDA's driver starts, however the program has found its cuInit. */
    NVIDIA_UVM_INITIALIZE = 0x30000001,
};

/* Safe in a signal handler. */
void nvidia_note_use(void);
