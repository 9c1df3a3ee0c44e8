/* Noticing the end of a thread. None of this allocates. */
#pragma once

/* Once per image, early, while libc still has a key that needs no memory. */
void threads_prepare(void);
void threads_process_starts(void);

/* On each thread as it joins, the first one too. */
void threads_watch_for_end(void);
