#include "options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "complain.h"
#include "gate/gate.h"
#include "option_table.h"
#include "sampler.h"
#include "values.h"

enum {
    MAX_OPTIONS = 64,
    FIRST_CODE = 256, /* getopt's code for an option is this plus its place in the table */
    OPERAND = 1,
    PATIENCE_MS = 250,
};

#define DEFAULT_CHECKPOINT_NS (UINT64_C(60) * 1000000000)

static bool append(struct words *words, const char *word)
{
    const char **items = reallocarray(words->items, words->count + 2, sizeof(*items));

    if (!items)
        return complain("out of memory");
    items[words->count++] = word;
    items[words->count] = NULL;
    words->items = items;
    return true;
}

static bool refuse(const struct option_spec *option, const char *text)
{
    char wanted[80];

    if (option->type == NUMBER)
        snprintf(wanted, sizeof(wanted), "a whole number from %" PRIu64, option->least);
    else if (option->type == DURATION)
        snprintf(wanted, sizeof(wanted), "a time from %" PRIu64 "ms, such as 500ms, 1.5s or 2m",
                 option->least / 1000000);
    else if (option->type == SIZE)
        snprintf(wanted, sizeof(wanted), "a size from %" PRIu64 "K to %" PRIu64 "M",
                 option->least >> 10, option->most >> 20);
    else if (option->type == CHOICES)
        snprintf(wanted, sizeof(wanted), "some of %s, with commas between", option->choices);
    else
        snprintf(wanted, sizeof(wanted), "%s", option->argument);
    return complain("--%s needs %s, not '%s'", option->name, wanted, text);
}

static bool apply(const struct option_spec *option, const char *text, struct options *options)
{
    struct options unused = {0};
    void *field = option->field ? (char *)options + option->field : (void *)&unused;
    uint64_t value = option->least;
    bool valid = !option->argument || *text;
    char bytes[24];

    switch (option->type) {
    case NUMBER:
        valid = parse_number(text, field);
        value = *(unsigned *)field;
        break;
    case CHOICE:
        valid = parse_choice(text, option->argument, field);
        break;
    case CHOICES:
        valid = parse_choices(text, option->choices, field);
        break;
    case DURATION:
        valid = parse_duration(text, &value);
        *(uint64_t *)field = value;
        break;
    case SIZE:
        valid = parse_size(text, &value);
        break;
    case TEXT:
        *(const char **)field = text;
        break;
    case WORDS:
        return valid ? append(field, text) : refuse(option, text);
    default:
        *(bool *)field = true;
    }
    if (!valid || value < option->least || (option->most && value > option->most))
        return refuse(option, text);
    snprintf(bytes, sizeof(bytes), "%" PRIu64, value);
    return !option->variable ||
           setenv(option->variable, option->type == SIZE ? bytes : text, 1) == 0 ||
           complain("out of memory");
}

static void describe_for_getopt(struct option *longs, char *letters)
{
    letters = stpcpy(letters, "-:"); /* operands in their order, and no messages of getopt's */
    for (int i = 0; option_table[i].help; i++) {
        const struct option_spec *option = &option_table[i];
        int argument = option->implied ? optional_argument : required_argument;

        if (option->type == HEADING)
            continue;
        *longs++ = (struct option){option->name, option->argument ? argument : no_argument, NULL,
                                   FIRST_CODE + i};
        if (option->letter)
            letters += sprintf(letters, "%c%s", option->letter, option->argument ? ":" : "");
    }
}

static const struct option_spec *option_with_code(int code)
{
    if (code >= FIRST_CODE)
        return &option_table[code - FIRST_CODE];
    for (const struct option_spec *option = option_table; code && option->help; option++)
        if (option->letter == code)
            return option;
    return NULL;
}

static bool complain_of_syntax(int code, const char *word)
{
    const struct option_spec *option = option_with_code(optopt);

    if (option && code == ':')
        return complain("--%s needs an argument: %s", option->name, option->argument);
    if (option)
        return complain("--%s takes no argument", option->name);
    if (optopt)
        return complain("unknown option -%c; see `ais-stats --help`", optopt);
    return complain("unknown or ambiguous option %s; see `ais-stats --help`", word);
}

/* Sets a bit of `given` for each option's place in the table. */
static bool read_words(int argc, char **argv, struct options *options, uint64_t *given)
{
    struct option longs[MAX_OPTIONS] = {0};
    char letters[2 * MAX_OPTIONS];

    describe_for_getopt(longs, letters);
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        const struct option_spec *option = option_with_code(code);

        if (code == OPERAND && !options->read && !options->diff) {
            optind--;
            break;
        }
        if (code != OPERAND && !option)
            return complain_of_syntax(code, argv[optind - 1]);
        if (!(option ? apply(option, optarg ? optarg : option->implied, options)
                     : append(&options->files, optarg)))
            return false;
        *given |= option ? UINT64_C(1) << (option - option_table) : 0;
    }
    while ((options->read || options->diff) && optind < argc)
        if (!append(&options->files, argv[optind++]))
            return false;
    options->command = optind < argc ? argv + optind : NULL;
    return true;
}

/* Returns how the user named the mode, or NULL if they chose none. */
static const char *choose_mode(struct options *options)
{
    const struct {
        bool chosen;
        enum mode mode;
        const char *name;
    } modes[] = {
        {options->command, LAUNCH, "a program to launch"},
        {options->pid, ATTACH, "-p"},
        {options->read, READ, "--read"},
        {options->diff, DIFF, "--diff"},
        {options->list, LIST, "--list"},
        {options->clean, CLEAN, "--clean"},
        {options->address, SERVE, "--serve"},
        {options->watch || options->every_ns, WATCH_ALL, "--watch alone"},
    };

    for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
        options->mode = modes[i].mode;
        if (modes[i].chosen)
            return modes[i].name;
    }
    return NULL;
}

static bool check_combination(struct options *options)
{
    enum ais_format format = AIS_FORMAT_TEXT;
    bool live = options->watch || options->every_ns;

    if (options->format && !succeeded(ais_format_named(options->format, &format)))
        return false;
    if (options->mode == READ && !options->files.count)
        return complain("--read needs files: segments, or profiles saved with -o run.rprof");
    if (options->mode == DIFF && options->files.count != 2)
        return complain("--diff needs two files: the run before, and the run after");
    if (options->to_ns && options->to_ns <= options->from_ns)
        return complain("--to must be later than --from; both count from the run's start");
    if (options->stacks >= AIS_STACKS_MEMORY && __builtin_popcountll(options->stacks) > 1)
        return complain("--stacks memory, peak and allocated weigh bytes, so each stands alone");
    if (options->immediately && (live || options->wait_all))
        return complain("-i reports at once, so it cannot go with --watch, --every or --wait-all");
    if (live && format != AIS_FORMAT_TEXT && format != AIS_FORMAT_JSON && !options->outputs.count)
        return complain("--watch and --every print text or json; for %s, add -o FILE",
                        options->format);
    return gate_check(options) && sampler_check(options);
}

bool options_parse(int argc, char **argv, struct options *options)
{
    uint64_t given = 0;

    *options = (struct options){.checkpoint_ns = DEFAULT_CHECKPOINT_NS};
    if (!read_words(argc, argv, options, &given))
        return false;
    if (options->help || options->version || options->table)
        return true;
    const char *mode = choose_mode(options);
    if (!mode)
        return complain("name a program to run, or a process with -p; see `ais-stats --help`");
    for (int i = 0; option_table[i].help; i++)
        if ((given >> i & 1) && !(option_table[i].modes & options->mode))
            return complain("--%s cannot go with %s; see `ais-stats --help`", option_table[i].name,
                            mode);
    return check_combination(options);
}

struct ais_target_options options_for_target(const struct options *options)
{
    return (struct ais_target_options){
        .size = sizeof(struct ais_target_options),
        .patience_ms = PATIENCE_MS,
        .max_ended = options->max_ended,
        .no_children = !switch_is_on("AIS_STATS_CHILDREN", true),
        .wait_all = options->wait_all,
        .debuginfod = options->debuginfod,
        .keep = switch_is_on("AIS_STATS_KEEP", false),
    };
}

static bool wants_color(enum color choice, int fd)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

    if (choice != COLOR_AUTO)
        return choice == COLOR_ALWAYS;
    return !(no_color && *no_color) && terminal && strcmp(terminal, "dumb") != 0 && isatty(fd);
}

struct ais_report_options options_for_report(const struct options *options, int fd,
                                             const char *path)
{
    struct winsize window = {0};
    enum ais_format format;

    if (options->format ? ais_format_named(options->format, &format) != AIS_OK
                        : !path || ais_format_of_path(path, &format) != AIS_OK)
        format = AIS_FORMAT_TEXT;
    ioctl(fd, TIOCGWINSZ, &window);
    return (struct ais_report_options){
        .size = sizeof(struct ais_report_options),
        .format = format,
        .sort = options->sort,
        .top = options->top,
        .columns = window.ws_col,
        .color = wants_color(options->color, fd),
        .group_by_directory = options->group_by,
        .include = options->include.items,
        .exclude = options->exclude.items,
        .stacks = options->stacks,
        .by_rank = options->by_rank,
    };
}
