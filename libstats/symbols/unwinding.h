/* What a look at a thread asks of a binary. The arguments are those of symbolizer_push_mapped(). */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/go_table.h"
#include "symbols/symbolizer.h"

/* How to leave the frame. For free(), and good until the symbolizer's next use; or NULL. */
Dwarf_Frame *symbolizer_frame(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                              const struct mapped_code *code, uint64_t address);

/* The same for Go's code, stripped or not. False for other code. */
bool symbolizer_go_frame(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                         const struct mapped_code *code, uint64_t address, struct go_frame *frame);

/* 0 if it is not known. */
uint64_t symbolizer_function_start(struct symbolizer *symbolizer, struct ais_profile *profile,
                                   int pid, const struct mapped_code *code, uint64_t address);

/* The name of a variable of the binary that `code` is from, or NULL. */
const char *symbolizer_variable(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                                const struct mapped_code *code, uint64_t address);
