/* A function that is neither inlined, nor cloned, nor merged with one that is alike. */
#pragma once

#if __has_attribute(noipa)
#define OWN_FRAME __attribute__((noipa))
#else
#define OWN_FRAME __attribute__((noinline))
#endif
