#include "target/command.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void put_word(FILE *line, const char *word, size_t length)
{
    bool plain = length > 0;

    for (size_t i = 0; i < length; i++)
        plain = plain && (isalnum((unsigned char)word[i]) || strchr("%+,-./:=@_", word[i]));
    if (!plain)
        fputc('\'', line);
    for (size_t i = 0; i < length; i++) {
        if (word[i] == '\'')
            fputs("'\\'", line);
        fputc(word[i], line);
    }
    if (!plain)
        fputc('\'', line);
}

char *command_quote(const char *words, size_t bytes)
{
    char *text = NULL;
    size_t size;
    FILE *line = open_memstream(&text, &size);

    for (size_t at = 0, length; line && at < bytes; at += length + 1) {
        length = strnlen(words + at, bytes - at);
        if (at)
            fputc(' ', line);
        put_word(line, words + at, length);
    }
    if (line)
        fclose(line);
    return text;
}
