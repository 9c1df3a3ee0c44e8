#include "symbols/demangle.h"

#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#ifdef HAVE_LIBIBERTY
/* Otherwise libiberty declares a basename() of its own. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

struct output {
    char *name;
    size_t length;
    jmp_buf too_long;
};

static void drop_suffixes(char *symbol)
{
    static const char *const suffixes[] = {
        "cold",       "constprop", "isra",   "part",        "lto_priv",
        "localalias", "llvm",      "__uniq", "specialized",
    };

    symbol[strcspn(symbol, "@")] = '\0';
    /* Go's names have dots of their own. */
    for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        size_t length = strcspn(dot + 1, ".");

        for (size_t i = 0; dot > symbol && i < sizeof(suffixes) / sizeof(*suffixes); i++) {
            if (strlen(suffixes[i]) == length && memcmp(dot + 1, suffixes[i], length) == 0 &&
                (dot[1 + length] || i == 0)) {
                *dot = '\0';
                return;
            }
        }
    }
}

#ifdef HAVE_LIBIBERTY
/* A short symbol can stand for an astronomically long name, so the demangler is left midway. */
static void add_text(const char *text, size_t length, void *context)
{
    struct output *output = context;
    size_t room = LONGEST_NAME - 1 - output->length;

    memcpy(output->name + output->length, text, length < room ? length : room);
    output->length += length < room ? length : room;
    output->name[output->length] = '\0';
    if (length > room)
        longjmp(output->too_long, 1);
}

/* Rust goes first, since its older symbols are valid C++ too. */
static bool translate(const char *symbol, struct output *output)
{
    if (setjmp(output->too_long))
        return true;
    if (rust_demangle_callback(symbol, DMGL_NO_OPTS, add_text, output))
        return true;
    output->length = 0;
    return cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, add_text, output);
}
#else
static bool translate(const char *symbol, struct output *output)
{
    (void)symbol;
    (void)output;
    return false;
}
#endif

void demangle(const char *symbol, char name[static LONGEST_NAME])
{
    char plain[LONGEST_NAME];
    struct output output = {.name = name};
    size_t length = strnlen(symbol, sizeof(plain) - 1);

    memcpy(plain, symbol, length);
    plain[length] = '\0';
    drop_suffixes(plain);
    if (plain[0] != '_' || symbol[length] || !translate(plain, &output) || !output.length)
        memcpy(name, plain, strlen(plain) + 1);
}
