/* Naming the agent in HSA_TOOLS_LIB for as long as the runtime takes to read it. */
#pragma once

/* Both need the GPU lock, and do nothing the second time. */
void environment_lend(void);
void environment_restore(void);
