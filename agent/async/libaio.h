/* The kernel's own aio, which libaio reaches through syscall(). */
#pragma once

#include "async/syscall.h"

/* io_setup, io_submit, io_getevents, io_pgetevents and io_destroy. */
long libaio_syscall(const struct system_call *call);

/* The rest needs agent_active(). */
void libaio_tick(void);
void libaio_image_ends(void);
void libaio_forked(void);
