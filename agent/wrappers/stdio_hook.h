/*
 * glibc's stdio enters the kernel without passing any wrapper. It does go through a table of
 * functions for each sort of stream, so the entries that make system calls are replaced. A stream
 * is then counted where it fills or flushes its buffer, and getc and printf cost nothing more.
 */
#pragma once

/* Once for each image. Records a gap if the tables are not as expected. */
void stdio_hook_install(void);
