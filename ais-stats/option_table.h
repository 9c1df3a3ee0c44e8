/* Every option, described once: for the parser, --help, the manual and shell completion. */
#pragma once

#include <stdio.h>

#include "options.h"

/* What the argument is, and so the type of the field in struct options. */
enum option_type {
    HEADING,  /* not an option: starts a section of the help */
    FLAG,     /* bool */
    NUMBER,   /* unsigned */
    CHOICE,   /* unsigned: the position in `argument`, which lists the choices */
    CHOICES,  /* unsigned: a bit for each position in `choices` */
    DURATION, /* uint64_t */
    SIZE,     /* only for a variable */
    TEXT,     /* const char * */
    WORDS,    /* struct words: it may be repeated */
};

struct option_spec {
    const char *name;
    char letter;
    enum option_type type;
    const char *argument; /* NULL if it takes none */
    unsigned modes;       /* in which it means something */
    const char *help;
    size_t field;         /* its offset in struct options; 0 if it only sets a variable */
    const char *variable; /* that it sets for the agent */
    const char *implied;  /* the value when there is no argument, which is then optional */
    uint64_t least, most; /* for numbers, durations and sizes; `most` may be 0 */
    const char *choices;  /* with `|` between */
};

/* Ends at an entry without help. */
extern const struct option_spec option_table[];

void print_help(FILE *out);

/* One line for each option: letter, name, argument, variable and help, separated by tabs. */
void print_option_table(FILE *out);
