/* In a library of its own, since the walker leaves out the frames of the file that it is in. */
#pragma once

/* Calls `innermost` from below `depth` frames, which are of four functions in turn. */
void nest(unsigned depth, void (*innermost)(void));
