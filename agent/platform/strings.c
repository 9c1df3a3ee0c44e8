/*
 * The agent's string functions are libc's own, whoever else defines them. A sanitizer does, and
 * would take the agent's memory for the program's: ThreadSanitizer then reports races in it.
 */
#include <string.h>

#include "platform/compiler.h"
#include "platform/loaded.h"

static COLD void *libc_lookup(void **cache, const char *name)
{
    static const struct link_map *known;
    const struct link_map *libc = __atomic_load_n(&known, __ATOMIC_RELAXED);

    if (!libc) {
        for (libc = loaded_first(); !loaded_symbol(libc, "gnu_get_libc_release");)
            libc = libc->l_next;
        __atomic_store_n(&known, libc, __ATOMIC_RELAXED);
    }

    void *function = loaded_symbol(libc, name);

    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    return function;
}

ALWAYS_INLINE void *libc_cached(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

    return likely(function) ? function : libc_lookup(cache, name);
}

#define LIBC(name)                                       \
    ({                                                   \
        static void *cache;                              \
        (__typeof__(&(name)))libc_cached(&cache, #name); \
    })

void *memchr(const void *bytes, int byte, size_t size)
{
    return LIBC(memchr)(bytes, byte, size);
}

int memcmp(const void *a, const void *b, size_t size)
{
    return LIBC(memcmp)(a, b, size);
}

void *memcpy(void *to, const void *from, size_t size)
{
    return LIBC(memcpy)(to, from, size);
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    return LIBC(memmem)(bytes, size, wanted, wanted_size);
}

void *memmove(void *to, const void *from, size_t size)
{
    return LIBC(memmove)(to, from, size);
}

void *memrchr(const void *bytes, int byte, size_t size)
{
    return LIBC(memrchr)(bytes, byte, size);
}

void *memset(void *bytes, int byte, size_t size)
{
    return LIBC(memset)(bytes, byte, size);
}

char *strchr(const char *string, int byte)
{
    return LIBC(strchr)(string, byte);
}

char *strchrnul(const char *string, int byte)
{
    return LIBC(strchrnul)(string, byte);
}

int strcmp(const char *a, const char *b)
{
    return LIBC(strcmp)(a, b);
}

size_t strcspn(const char *string, const char *stops)
{
    return LIBC(strcspn)(string, stops);
}

size_t strlen(const char *string)
{
    return LIBC(strlen)(string);
}

int strncmp(const char *a, const char *b, size_t size)
{
    return LIBC(strncmp)(a, b, size);
}

size_t strnlen(const char *string, size_t size)
{
    return LIBC(strnlen)(string, size);
}

char *strrchr(const char *string, int byte)
{
    return LIBC(strrchr)(string, byte);
}

char *strstr(const char *string, const char *wanted)
{
    return LIBC(strstr)(string, wanted);
}
