/* Noticing the end of a thread. Neither call allocates. */
#pragma once

/* Once per image, early, while libc still has a key that needs no memory. */
void threads_prepare(void);
void threads_watch_for_end(void);
