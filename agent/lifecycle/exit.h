/* The end of an image. Safe in a signal handler; agent_active() must be true. */
#pragma once

/* Has every part publish what it still holds. The image may go on afterwards. */
void image_ends(void);
