#include <string.h>

#include "option_table.h"

enum {
    HELP_COLUMN = 26,
    LINE_WIDTH = 80,
};

static const char usage[] =
    "Shows where a program's time went: which line, and what it waited for.\n"
    "\n"
    "Usage:\n"
    "  ais-stats [options] [--] PROGRAM [ARGS...]   launch, wait, report\n"
    "  ais-stats [options] -p PID [-i]              attach; report at exit, or now\n"
    "  ais-stats [options] --read FILE...           report from files, merged\n"
    "  ais-stats [options] --diff BEFORE AFTER      compare two runs\n"
    "  ais-stats --watch | --serve [ADDR:]PORT | --list | --clean\n";

static const char examples[] =
    "\n"
    "A launch ends with the program's own status.\n"
    "\n"
    "Examples:\n"
    "  ais-stats python3 train.py                   what made it slow?\n"
    "  ais-stats -o report.html -o run.rprof make   a page, and a profile to keep\n"
    "  ais-stats -p 4242 -i                         what is it stuck on?\n"
    "  ais-stats -p 4242 --duration 10s             ten seconds, without the warm-up\n"
    "  ais-stats --watch ./server                   like top\n"
    "  srun ais-stats -o run.%r.rprof ./app         one profile for each rank\n"
    "  ais-stats --read run.*.rprof                 all the ranks together\n"
    "  ais-stats --diff before.rprof after.rprof    did the fix help?\n"
    "  ais-stats --fail-on 'elapsed>2s' ./test      a gate for CI\n";

static void print_wrapped(FILE *out, int *column, const char *text)
{
    for (int length; *(text += strspn(text, " ")); text += length) {
        length = (int)strcspn(text, " ");
        if (*column + 1 + length > LINE_WIDTH)
            *column = fprintf(out, "\n%*s", HELP_COLUMN - 1, "") - 1;
        *column += fprintf(out, " %.*s", length, text);
    }
}

static void print_option(FILE *out, const struct option_spec *option)
{
    char variable[64];
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

    column += fprintf(out, "--%s", option->name);
    if (option->argument)
        column += fprintf(out, option->implied ? "[=%s]" : " %s", option->argument);
    if (column >= HELP_COLUMN - 1)
        column = fprintf(out, "\n") - 1;
    column += fprintf(out, "%*s", HELP_COLUMN - 1 - column, "");
    print_wrapped(out, &column, option->help);
    if (option->variable) {
        snprintf(variable, sizeof(variable), "[%s%s%s]", option->variable,
                 option->argument ? "" : "=", option->argument ? "" : option->implied);
        print_wrapped(out, &column, variable);
    }
    fputc('\n', out);
}

void print_help(FILE *out)
{
    fputs(usage, out);
    for (const struct option_spec *option = option_table; option->help; option++) {
        if (option->type == HEADING)
            fprintf(out, "\n%s:\n", option->help);
        else
            print_option(out, option);
    }
    fputs(examples, out);
}

void print_option_table(FILE *out)
{
    for (const struct option_spec *option = option_table; option->help; option++) {
        bool optional = option->argument && option->implied;

        if (option->type != HEADING)
            fprintf(out, "%.1s\t%s\t%s%s%s\t%s\t%s\n", &option->letter, option->name,
                    optional ? "[=" : "", option->argument ? option->argument : "",
                    optional ? "]" : "", option->variable ? option->variable : "", option->help);
    }
}
