/* Where the GPU's code came from, for the sake of PC samples. Needs the GPU lock. */
#pragma once

#include "gpu/hsa/runtime.h"

/* With `will_sample`, code that is only in the program's memory is copied as it is loaded. */
void code_open(bool will_sample);
void code_add(hsa_executable_t executable);
void code_remove(hsa_executable_t executable);
void code_unload(void);
void code_forget(void);

/* The record that counts an instruction's samples; NULL if the segment has no room at all. */
struct rprof_gpu_pc *code_record(const struct gpu *gpu, uint64_t pc);
