/*
 * Copies a template from stdin to stdout, putting the command's options in place of a line such as
 * @ZSH_OPTIONS@. It is built for the machine that builds, so a cross build has the same manual.
 */
#include <stdlib.h>
#include <string.h>

#include "option_table.h"

/* What a shell should offer for an option's argument. */
enum offer {
    OFFER_NOTHING,
    OFFER_WORDS,
    OFFER_FILES,
    OFFER_DIRECTORIES,
    OFFER_PIDS,
};

static enum offer offer_for(const struct option_spec *option)
{
    if (option->type == CHOICE || option->choices || strcmp(option->argument, "NAME") == 0)
        return OFFER_WORDS;
    if (strcmp(option->argument, "FILE") == 0)
        return OFFER_FILES;
    if (strncmp(option->argument, "DIR", 3) == 0)
        return OFFER_DIRECTORIES;
    return strcmp(option->argument, "PID") == 0 ? OFFER_PIDS : OFFER_NOTHING;
}

/* From "a|b|c", or from the help of a NAME, which reads "a (a remark), b or c". */
static void print_words(const struct option_spec *option)
{
    const char *text = option->choices          ? option->choices
                       : option->type == CHOICE ? option->argument
                                                : option->help;
    const char *separator = "";

    for (size_t length; *(text += strspn(text, "|, )")); text += length) {
        length = strcspn(text, *text == '(' ? ")" : "|, ");
        if (*text != '(' && strncmp(text, "or ", 3) != 0) {
            printf("%s%.*s", separator, (int)length, text);
            separator = " ";
        }
    }
}

static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static bool needs_argument(const struct option_spec *option)
{
    return option->argument && !option->implied;
}

static void print_for_man(const struct option_spec *option)
{
    if (option->type == HEADING) {
        printf(".SS %s\n", option->help);
        return;
    }
    printf(".TP\n");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    printf("\\fB\\-\\-");
    print_escaped(option->name, "-");
    printf("\\fR");
    if (option->argument)
        printf(option->implied ? "[=\\fI%s\\fR]" : " \\fI%s\\fR", option->argument);
    printf("\n");
    print_escaped(option->help, "-");
    printf("\n");
    if (option->variable)
        printf("[\\fB%s\\fR%s%s]\n", option->variable, option->argument ? "" : "=",
               option->argument ? "" : option->implied);
}

static void print_for_bash(const struct option_spec *option)
{
    static const char *const offers[] = {"any", "words ", "files", "directories", "pids"};

    if (option->letter)
        printf("        [-%c]=--%s\n", option->letter, option->name);
    printf("        [--%s]='", option->name);
    if (needs_argument(option)) {
        printf("%s", offers[offer_for(option)]);
        if (offer_for(option) == OFFER_WORDS)
            print_words(option);
    }
    printf("'\n");
}

static void print_for_zsh(const struct option_spec *option)
{
    static const char *const offers[] = {" ", "(", "_files", "_files -/", "_pids"};
    bool needed = needs_argument(option);
    const char *equals = needed ? "=" : option->argument ? "=-" : "";

    printf("    %s", option->type == WORDS ? "'*'" : "");
    if (option->letter)
        printf("{-%c%s,--%s%s}", option->letter, needed ? "+" : "", option->name, equals);
    else
        printf("--%s%s", option->name, equals);
    printf("\"[");
    print_escaped(option->help, "\"$`[]");
    printf("]");
    if (option->argument) {
        printf(needed ? ":" : "::");
        print_escaped(option->argument, ":");
        printf(":%s", offers[offer_for(option)]);
        if (offer_for(option) == OFFER_WORDS) {
            print_words(option);
            printf(")");
        }
    }
    printf("\"\n");
}

static void print_for_fish(const struct option_spec *option)
{
    static const char *const offers[] = {
        "-x", "-xa '", "-rF", "-xa '(__fish_complete_directories)'", "-xa '(__fish_complete_pids)'",
    };

    printf("complete -c ais-stats -n 'not __ais_stats_program >/dev/null' -l %s", option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (needs_argument(option)) {
        printf(" %s", offers[offer_for(option)]);
        if (offer_for(option) == OFFER_WORDS) {
            print_words(option);
            printf("'");
        }
    }
    printf(" -d '");
    print_escaped(option->help, "'\\");
    printf("'\n");
}

static void print_for_fish_parser(const struct option_spec *option)
{
    printf("        ");
    if (option->letter)
        printf("%c/", option->letter);
    printf("%s%s \\\n", option->name,
           needs_argument(option) ? "="
           : option->argument     ? "=\\?"
                                  : "");
}

static bool expand(const char *line)
{
    static const struct marker {
        const char *line;
        void (*print)(const struct option_spec *);
        bool has_headings;
    } markers[] = {
        {"@MAN_OPTIONS@\n", print_for_man, true},   {"@BASH_OPTIONS@\n", print_for_bash},
        {"@ZSH_OPTIONS@\n", print_for_zsh},         {"@FISH_OPTIONS@\n", print_for_fish},
        {"@FISH_PARSER@\n", print_for_fish_parser}, {0},
    };
    const struct marker *marker = markers;

    while (marker->line && strcmp(line, marker->line) != 0)
        marker++;
    for (const struct option_spec *option = option_table; marker->line && option->help; option++)
        if (option->type != HEADING || marker->has_headings)
            marker->print(option);
    return marker->line;
}

int main(void)
{
    char line[1024];

    while (fgets(line, sizeof(line), stdin))
        if (!expand(line))
            fputs(line, stdout);
    return ferror(stdin) || fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
