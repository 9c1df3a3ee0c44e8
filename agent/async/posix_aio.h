/* POSIX aio. */
#pragma once

/* In a forked child: the requests in flight were the parent's. */
void posix_aio_forked(void);
