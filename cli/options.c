#include "cli/options.h"

#include "asl/suggest.h"
#include "cli/cli.h"
#include "cli/config.h"
#include "cli/option_table.h"
#include "cli/output.h"
#include "report/page.h"
#include "strategies/strategies.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <string.h>

#define COMMON (OPTION(DB) | OPTION(CONFIG) | OPTION(VERSION) | OPTION(HELP))

enum {
    LONG_CODES = 256, /* getopt_long returns this plus the option's id */
    HELP_COLUMN = 26,
};

/* Loops with `id` over the options in a set of bits. */
// NOLINTBEGIN(bugprone-macro-parentheses): `id` is a new variable's name
#define EACH_OPTION(id, bits)                                                                      \
    for (int id = 0; id < OPTION_COUNT; id++)                                                      \
        if ((bits)&OPTION_BIT(id))
// NOLINTEND(bugprone-macro-parentheses)

static int set(struct options *options, int id, const char *text, struct error *error)
{
    const struct option_spec *spec = &option_table[id];
    return spec->parse(arena_strdup(&options->arena, text), (char *)options + spec->offset, error);
}

/* Fails with the nearest of those options, as they are written after the prefix. */
static int fail_unknown(const char *noun, const char *word, const char *prefix, option_set bits,
                        struct error *error)
{
    struct arena arena = {0};
    const char *names[OPTION_COUNT] = {0};
    size_t count = 0;
    EACH_OPTION(id, bits)
    {
        names[count++] = arena_printf(&arena, "%s%s", prefix, option_table[id].name);
    }
    asl_suggest_unknown(error, noun, word, names, count);
    arena_free(&arena);
    return -1;
}

/* The option of that name among the bits, or -1. */
static int find(const char *name, option_set bits)
{
    EACH_OPTION(id, bits)
    {
        if (strcasecmp(name, option_table[id].name) == 0)
            return id;
    }
    return -1;
}

static int id_of(int code)
{
    for (int id = 0; code > 0 && id < OPTION_COUNT; id++)
        if (code == LONG_CODES + id || code == option_table[id].letter)
            return id;
    return -1;
}

static int fail_option(struct options *options, const struct command *command, int code,
                       const char *word, struct error *error)
{
    option_set taken = command->options | COMMON;
    int id = id_of(optopt);
    if (code == ':')
        return error_set(error, "--%s needs a value: --%s %s", option_table[id].name,
                         option_table[id].name, option_table[id].argument);
    if (optopt >= LONG_CODES)
        return error_set(error, "--%s takes no value", option_table[id].name);
    if (optopt)
        return error_set(error, "unknown option -%c; `sounder %s --help` lists them", optopt,
                         command->name);
    const char *name = arena_printf(&options->arena, "%.*s", (int)strcspn(word, "="), word);
    if (find(name + strspn(name, "-"), ~taken) >= 0)
        return error_set(error, "%s does not apply to `sounder %s`", name, command->name);
    return fail_unknown("option", name, "--", taken, error);
}

static int read_arguments(struct options *options, const struct command *command, int argc,
                          char **argv, struct error *error)
{
    struct option longs[OPTION_COUNT + 1] = {0}, *next = longs;
    const char *letters = command->starts_program ? "+:" : ":";
    EACH_OPTION(id, command->options | COMMON)
    {
        const struct option_spec *spec = &option_table[id];
        *next++ = (struct option){spec->name, spec->argument ? required_argument : no_argument,
                                  NULL, LONG_CODES + id};
        if (spec->letter)
            letters = arena_printf(&options->arena, "%s%c%s", letters, spec->letter,
                                   spec->argument ? ":" : "");
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        int id = id_of(code);
        if (id < 0)
            return fail_option(options, command, code, argv[optind - 1], error);
        const struct option_spec *spec = &option_table[id];
        if (spec->argument && strncmp(optarg, "--", 2) == 0 && (id != OPTION_SBATCH || !optarg[2]))
            return error_set(error, "--%s needs a value before %s", spec->name, optarg);
        if (set(options, id, optarg, error) < 0)
            return error_set(error, "--%s: %s", spec->name, error->text);
        options->typed |= OPTION_BIT(id);
    }
    options->words = argv + optind;
    options->word_count = (size_t)(argc - optind);
    return 0;
}

int options_parse(struct options *options, const struct command *command, int argc, char **argv,
                  struct error *error)
{
    *options = (struct options){
        .threshold = NAN, .since = NAN, .until = NAN, .prune = NAN, .strategy = strategies[0]};
    for (int id = 0; id < OPTION_COUNT; id++)
        if (option_table[id].fallback && set(options, id, option_table[id].fallback, error) < 0)
            return -1;
    if (read_arguments(options, command, argc, argv, error) < 0)
        return -1;
    if (options->help || options->version)
        return 0;
    if (options->word_count < command->fewest)
        return error_set(error, "something is missing; usage: sounder %s [options] %s",
                         command->name, command->usage);
    if (options->word_count > command->most)
        return error_set(error, "unexpected '%s'; usage: sounder %s [options] %s",
                         options->words[command->most], command->name, command->usage);
    return 0;
}

/* An empty variable counts as unset. */
static char *variable(struct options *options, const char *name)
{
    const char *value = getenv(name);
    return value && *value ? arena_strdup(&options->arena, value) : NULL;
}

/* Takes the options in *wanted that have a variable, and removes them from it. */
static int read_variables(struct options *options, option_set *wanted, struct error *error)
{
    EACH_OPTION(id, *wanted)
    {
        char *name = arena_printf(&options->arena, "SOUNDER_%s", option_table[id].name);
        for (char *c = name; *c; c++)
            *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
        char *rest = variable(options, name);
        for (char *value; (value = strsep(&rest, OPTION_BIT(id) & FILE_LISTS ? ":" : ""));) {
            if (*value && set(options, id, value, error) < 0)
                return error_set(error, "%s: %s", name, error->text);
            *wanted &= ~OPTION_BIT(id);
        }
    }
    return 0;
}

struct file_settings {
    struct options *options;
    struct options unused; /* takes the values that are only checked */
    const char *path;
    option_set wanted, keys, given;
    int id; /* of the last key */
};

static int take_key(void *context, const char *name, struct error *error)
{
    struct file_settings *file = context;
    file->id = find(name, SETTINGS);
    if (file->id < 0)
        return fail_unknown("setting", name, "", SETTINGS, error);
    if (file->keys & OPTION_BIT(file->id))
        return error_set(error, "%s is set twice", option_table[file->id].name);
    file->keys |= OPTION_BIT(file->id);
    return 0;
}

/* No shell expands ~ in a file, and properties and adapters belong with the file that names them.
 */
static const char *resolve(struct file_settings *file, const char *text)
{
    struct arena *arena = &file->options->arena;
    const char *home = variable(file->options, "HOME"), *slash = strrchr(file->path, '/');
    if (home && strncmp(text, "~/", 2) == 0)
        return arena_printf(arena, "%s%s", home, text + 1);
    if (OPTION_BIT(file->id) & FILE_LISTS && slash && *text && *text != '/')
        return arena_printf(arena, "%.*s/%s", (int)(slash - file->path), file->path, text);
    return text;
}

static int take_value(void *context, const char *text, struct error *error)
{
    struct file_settings *file = context;
    const char *name = option_table[file->id].name;
    option_set bit = OPTION_BIT(file->id);
    if (file->given & bit & ~LIST_OPTIONS)
        return error_set(error, "%s takes one value, not a list", name);
    file->given |= bit;
    struct options *target = file->wanted & bit ? file->options : &file->unused;
    if (set(target, file->id, resolve(file, text), error) < 0)
        return error_set(error, "%s: %s", name, error->text);
    return 0;
}

/* Takes the options in *wanted that the file gives, and removes them from it. */
static int read_file(struct options *options, const char *path, bool optional, option_set *wanted,
                     struct error *error)
{
    struct file_settings file = {.options = options, .path = path, .wanted = *wanted};
    int result =
        config_read(path, optional, &(struct config_handler){take_key, take_value, &file}, error);
    /* An empty list also overrides the site's. */
    *wanted &= ~(file.given | (file.keys & LIST_OPTIONS));
    options_free(&file.unused);
    return result;
}

static const char *user_config(struct options *options)
{
    const char *folder = variable(options, "XDG_CONFIG_HOME"), *home = variable(options, "HOME");
    if (folder && *folder == '/')
        return arena_printf(&options->arena, "%s/sounder/config.yaml", folder);
    return home ? arena_printf(&options->arena, "%s/.config/sounder/config.yaml", home) : NULL;
}

int options_complete(struct options *options, const struct command *command,
                     const char *site_config, struct error *error)
{
    option_set wanted = (command->options | COMMON) & (SETTINGS | OPTION(CONFIG));
    wanted &= ~(options->typed | command->unset);
    if (read_variables(options, &wanted, error) < 0)
        return -1;
    const char *path = options->config ? options->config : user_config(options);
    if ((path && read_file(options, path, !options->config, &wanted, error) < 0) ||
        read_file(options, site_config, true, &wanted, error) < 0)
        return -1;
    options->db = output_name(&options->arena, options->db,
                              options->job ? options->job : output_job(&options->arena));
    return 0;
}

void options_free(struct options *options)
{
    VEC_FREE(options->properties);
    VEC_FREE(options->adapters);
    VEC_FREE(options->focus);
    VEC_FREE(options->source_maps);
    VEC_FREE(options->events);
    VEC_FREE(options->remarks);
    VEC_FREE(options->harmless);
    VEC_FREE(options->accept);
    arena_free(&options->arena);
}

static void write_option(struct page *page, const struct option_spec *spec)
{
    char *label = spec->letter ? xprintf("  -%c, ", spec->letter) : xstrdup("  ");
    xappend(&label, "--%s %s", spec->name, spec->argument ? spec->argument : "");
    if (spec->fallback)
        page_row(page, label, HELP_COLUMN, "%s (default" TIE "%s)", spec->help, spec->fallback);
    else
        page_row(page, label, HELP_COLUMN, "%s", spec->help);
    free(label);
}

void options_help(FILE *out, const struct command *command)
{
    struct page page = {.out = out};
    page_line(&page, "Usage: sounder %s [options]%s%s", command->name, *command->usage ? " " : "",
              command->usage);
    page_gap(&page);
    page_line(&page, "%s", command->details);
    page_gap(&page);
    page_line(&page, "Options:");
    EACH_OPTION(id, command->options | COMMON)
    {
        write_option(&page, &option_table[id]);
    }
    if (command->options & OPTION(STRATEGY)) {
        page_gap(&page);
        page_line(&page, "Strategies:");
        for (size_t i = 0; strategies[i]; i++) {
            char *label = xprintf("  %s", strategies[i]->name);
            page_row(&page, label, HELP_COLUMN, "%s%s", strategies[i]->summary,
                     i ? "" : " (the default)");
            free(label);
        }
    }
    char *names = NULL;
    EACH_OPTION(id, (command->options | COMMON) & SETTINGS & ~command->unset)
    {
        xappend(&names, "%s--%s", names ? ", " : "", option_table[id].name);
    }
    page_gap(&page);
    page_line(&page,
              "Without %s, the value comes from a variable such as SOUNDER_DB, then from your "
              "configuration file, then from " SITE_CONFIG ".",
              names);
    free(names);
}
