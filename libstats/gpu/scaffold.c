#include <ais-stats/profile.h>
__attribute__((weak)) const char *ais_op_name(unsigned op) { return op ? "" : "none"; }
