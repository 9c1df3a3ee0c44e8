#pragma once

/*
 * The first perf event on an idle machine takes the kernel over 10 ms to open. This pays that in
 * the background, once the program has lasted a while and before its agent wants one.
 */
void perf_warm_up(void);
