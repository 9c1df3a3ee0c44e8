#include "lifecycle/handoff.h"

#include <string.h>
#include <unistd.h>

#include "lifecycle/settings.h"
#include "platform/startup.h"
#include "rprof/seqlock.h"

enum {
    HANDOFF_WORDS = sizeof(struct handoff) / sizeof(rprof_word),
    WORD_DIGITS = 2 * sizeof(rprof_word),
};

struct handoff received;

/* In the variable itself, on the first stack. */
static const char *names_to_hide;

void handoff_write(struct text *text, const struct handoff *handoff)
{
    text_add(text, HANDOFF_VARIABLE "=");
    for (size_t i = 0; i < HANDOFF_WORDS; i++)
        text_add_hex(text, ((const rprof_word *)handoff)[i]);
}

static bool parse_words(const char *digits, rprof_word *words)
{
    for (size_t i = 0; i < HANDOFF_WORDS * WORD_DIGITS; i++) {
        char digit = digits[i];

        if ((digit < '0' || digit > '9') && (digit < 'a' || digit > 'f'))
            return false;
        words[i / WORD_DIGITS] = words[i / WORD_DIGITS] << 4 | ((digit & 15) + 9 * (digit > '9'));
    }
    return true;
}

/* It is sent last. */
void handoff_receive(void)
{
    const char *last = "";
    struct handoff handoff = {0};

    for (char **at = startup_environment(); *at; at++)
        last = *at;

    const char *digits = variable_value(last, HANDOFF_VARIABLE);

    if (digits && parse_words(digits, (rprof_word *)&handoff)) {
        received = handoff;
        names_to_hide = digits + HANDOFF_WORDS * WORD_DIGITS;
        /* A runtime that reads the first stack, as Go's does, would pass it on. */
        *(char *)digits = '-';
    }
}

static char **find_last(const char *name, size_t length)
{
    char **found = NULL;

    for (char **at = environ; *at; at++) {
        if (**at == *name && strncmp(*at, name, length) == 0 && (*at)[length] == '=')
            found = at;
    }
    return found;
}

/*
 * The variable moves to the front and `environ` steps over it. Closing the gap from behind would
 * mislead the runtimes that look for the auxiliary vector after the environment's NULL.
 */
static void hide(const char *name, size_t length)
{
    char **found = find_last(name, length);

    if (!found)
        return;

    char *variable = *found;

    for (; found > environ; found--)
        found[0] = found[-1];
    *environ++ = variable;
}

void handoff_hide(void)
{
    if (!names_to_hide || !environ)
        return;
    hide(HANDOFF_VARIABLE, strlen(HANDOFF_VARIABLE));
    for (const char *name = names_to_hide; *name++ == ',';) {
        size_t length = strchrnul(name, ',') - name;

        hide(name, length);
        name += length;
    }

    char **preload = received.preload_length ? find_last("LD_PRELOAD", strlen("LD_PRELOAD")) : NULL;

    if (preload && strlen(*preload) >= received.preload_length)
        (*preload)[received.preload_length - 1] = '\0';
}
