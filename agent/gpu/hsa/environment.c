/*
 * setenv() may free the array that another thread's getenv() is walking. So `environ` is pointed
 * at a copy instead, which is never freed.
 */
#include "gpu/hsa/tool.h"

#include <string.h>
#include <unistd.h>

#include "platform/loaded.h"
#include "platform/text.h"
#include "publish/scratch.h"

static const char prefix[] = "HSA_TOOLS_LIB=";

static struct {
    char **original;
    char **copy;
    char *entry;    /* the agent's; NULL unless it is lent */
    char *replaced; /* the program's own, or NULL */
} loan;

/* The agent goes first, so that the program's own tools wrap it and see what they always see. */
static char *make_entry(const char *others)
{
    const char *agent = loaded_agent()->l_name;
    size_t bytes = sizeof(prefix) + strlen(agent) + strlen("\"\"") + strlen(others);
    char *entry = scratch_take(bytes);

    if (!entry)
        return NULL;

    struct text text = text_in(entry, bytes);

    text_add(&text, prefix);
    text_add(&text, "\"");
    text_add(&text, agent);
    text_add(&text, "\""); /* which ends a name: a space after it would make an empty one */
    text_add(&text, others);
    return entry;
}

void environment_lend(void)
{
    size_t count = 0, place = 0;

    if (loan.entry)
        return;
    loan.original = environ;
    while (loan.original && loan.original[count])
        count++;
    while (place < count && strncmp(loan.original[place], prefix, strlen(prefix)) != 0)
        place++;
    loan.replaced = place < count ? loan.original[place] : NULL;
    loan.copy = scratch_take((count + 2) * sizeof(char *));
    loan.entry = loan.copy ? make_entry(loan.replaced ? loan.replaced + strlen(prefix) : "") : NULL;
    if (!loan.entry)
        return;
    for (size_t i = 0; i < count; i++)
        loan.copy[i] = loan.original[i];
    loan.copy[place] = loan.entry;
    __atomic_store_n(&environ, loan.copy, __ATOMIC_RELEASE);
}

void environment_restore(void)
{
    char **present = environ;
    /* What was set or unset meanwhile is kept. An addition has moved it all to a third array. */
    char **restored = present == loan.copy ? loan.original : present;
    size_t count = 0;

    if (!loan.entry)
        return;
    for (char **entry = present; restored && *entry; entry++) {
        char *kept = *entry == loan.entry ? loan.replaced : *entry;

        if (kept)
            restored[count++] = kept;
    }
    if (restored)
        restored[count] = NULL;
    __atomic_store_n(&environ, restored, __ATOMIC_RELEASE);
    loan.entry = NULL;
}
