#include <stdio.h>
#include <string.h>

#include "decode/parts.h"

enum {
    LONGEST_ARGUMENTS = 4096, /* the agent cuts them there */
};

static void add_quoted(FILE *line, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";

    if (*word && !word[strspn(word, plain)]) {
        fputs(word, line);
        return;
    }
    fputc('\'', line);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", line);
        else
            fputc(*word, line);
    }
    fputc('\'', line);
}

char *quote_command(const char *words, size_t bytes)
{
    char *command = NULL;
    size_t length;
    FILE *line = open_memstream(&command, &length);

    for (const char *word = words; line && word < words + bytes; word += strlen(word) + 1) {
        if (word != words)
            fputc(' ', line);
        add_quoted(line, word);
    }
    if (line)
        fclose(line);
    return command;
}

char *decode_command(const struct snapshot *snapshot, const struct rprof_image *image)
{
    char *command = NULL, first;
    size_t length;
    FILE *line = open_memstream(&command, &length);
    rprof_ref ref = image->arguments;

    if (!line)
        return NULL;
    for (uint32_t i = 0; i < image->argument_count && ref - image->arguments < LONGEST_ARGUMENTS &&
                         snapshot_get(snapshot, RPROF_TEXT, ref, &first, 1);
         i++) {
        const char *word = snapshot_text(snapshot, ref);

        if (i)
            fputc(' ', line);
        add_quoted(line, word);
        ref += strlen(word) + 1;
    }
    if (ref == image->arguments && image->executable)
        add_quoted(line, snapshot_text(snapshot, image->executable));
    if (image->arguments_cut)
        fputs(" ...", line);
    fclose(line);
    return command;
}
