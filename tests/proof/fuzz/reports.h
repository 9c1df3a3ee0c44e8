#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads the bytes as `ais-stats --read` would and, if they are accepted, makes every report. */
void read_and_report(const uint8_t *data, size_t size);
