#include "strategies/nightly/campaign.h"

#include "base/hash.h"
#include "base/table.h"
#include "base/values.h"
#include "strategies/reading.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

enum key {
    APPLICATIONS,
    SLURM,
    MODULES,
    BUILD,
    PREPARE,
    VALIDATE,
    TIME_LIMIT,
    REPEATS,
    MINIMIZE,
    MAXIMIZE,
    NAME,
    COMMAND
};
static const char *const keys[] = {"applications", "slurm",    "modules",    "build",
                                   "prepare",      "validate", "time_limit", "repeats",
                                   "minimize",     "maximize", "name",       "command"};

enum { MOST_REPEATS = 100 };

struct entry {
    struct application application;
    unsigned seen;
};

struct reading {
    struct campaign *campaign;
    struct entry common, *entry;
    VEC(struct entry) entries;
    struct table names;
    char *lines;
};

static struct arena *arena_of(const struct yaml *yaml)
{
    return &((struct reading *)yaml->context)->campaign->arena;
}

static int read_line(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    const char *text = reading_text(yaml, arena_of(yaml));
    if (text && !yaml_is_null(yaml))
        xappend(&reading->lines, "%s%s", reading->lines ? "\n" : "", text);
    return text ? 0 : -1;
}

/* A text, or a list of them. */
static int read_lines(struct yaml *yaml, const char **lines)
{
    struct reading *reading = yaml->context;
    int result = yaml->event.type == YAML_SEQUENCE_START_EVENT
                     ? yaml_items(yaml, YAML_SEQUENCE_END_EVENT, read_line)
                     : read_line(yaml);
    *lines = arena_strdup(arena_of(yaml), reading->lines);
    free(reading->lines);
    reading->lines = NULL;
    return result;
}

static int read_slurm(struct yaml *yaml, struct application *application)
{
    if (yaml->event.type == YAML_MAPPING_START_EVENT)
        return yaml_fail(yaml,
                         "expected the options as sbatch takes them, such as --nodes=2 -p short");
    if (read_lines(yaml, &application->slurm) < 0)
        return -1;
    const char *text = application->slurm ? application->slurm : "";
    text += strspn(text, " \t\n");
    application->local =
        !strcasecmp(text, "false") || !strcasecmp(text, "no") || !strcasecmp(text, "off");
    if (application->local || !*text) /* an empty key is like none */
        application->slurm = NULL;
    else if (!strcasecmp(text, "true") || !strcasecmp(text, "yes") || !strcasecmp(text, "on"))
        application->slurm = "";
    else if (!strchr("-#", *text))
        return yaml_fail(yaml, "expected options of sbatch, such as --nodes=2, not '%s'", text);
    return 0;
}

static int read_value(struct yaml *yaml, enum key key, struct application *application)
{
    const char *text = reading_text(yaml, arena_of(yaml));
    struct error reason;
    if (!text)
        return -1;
    if (yaml_is_null(yaml) || !text[strspn(text, " \t\n")])
        return yaml_fail(yaml, "%s is empty", keys[key]);
    if (key == NAME || key == COMMAND) {
        *(key == NAME ? &application->name : &application->command) = text;
        return 0;
    }
    if (key == TIME_LIMIT)
        return value_duration(text, &application->time_limit, &reason) < 0
                   ? yaml_fail(yaml, "%s", reason.text)
               : application->time_limit > 0 ? 0
                                             : yaml_fail(yaml, "nothing can run in no time");
    if (key == REPEATS)
        return value_count(text, &application->repeats, &reason) < 0
                   ? yaml_fail(yaml, "%s", reason.text)
               : application->repeats <= MOST_REPEATS
                   ? 0
                   : yaml_fail(yaml, "repeats may be at most 100");
    if (application->pattern)
        return yaml_fail(yaml, "give only one of minimize and maximize");
    struct transcript_pattern *figure = transcript_compile(text, &reason);
    transcript_release(figure);
    application->pattern = text;
    application->maximize = key == MAXIMIZE;
    return figure ? 0 : yaml_fail(yaml, "%s", reason.text);
}

static int read_setting(struct yaml *yaml, enum key key, struct application *application)
{
    const char **scripts[] = {[MODULES] = &application->modules,
                              [BUILD] = &application->build,
                              [PREPARE] = &application->prepare,
                              [VALIDATE] = &application->validate};
    return key == SLURM      ? read_slurm(yaml, application)
           : key <= VALIDATE ? read_lines(yaml, scripts[key])
                             : read_value(yaml, key, application);
}

static int read_entry_key(struct yaml *yaml)
{
    struct entry *entry = ((struct reading *)yaml->context)->entry;
    int key = reading_key(yaml, keys + SLURM, COUNT_OF(keys) - SLURM, &entry->seen);
    return key < 0 ? -1 : read_setting(yaml, (enum key)(key + SLURM), &entry->application);
}

static int read_application(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    yaml_mark_t start = yaml->event.start_mark;
    if (yaml->event.type != YAML_MAPPING_START_EVENT)
        return yaml_fail(yaml, "expected an application, with a name and a command");
    VEC_PUSH(reading->entries, (struct entry){0});
    reading->entry = &reading->entries.items[reading->entries.count - 1];
    if (yaml_items(yaml, YAML_MAPPING_END_EVENT, read_entry_key) < 0)
        return -1;
    const struct application *application = &reading->entry->application;
    if (!application->name || !application->command)
        return yaml_fail_at(yaml, start,
                            application->name ? "this application has no command"
                                              : "this application has no name");
    if (table_get(&reading->names, hash_text(0, application->name)))
        return yaml_fail_at(yaml, start, "an earlier application has the same name");
    table_put(&reading->names, hash_text(0, application->name), reading);
    return 0;
}

static int read_top_key(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    int key = reading_key(yaml, keys, NAME, &reading->common.seen);
    return key < 0               ? -1
           : key == APPLICATIONS ? reading_list(yaml, "- name: melt", read_application)
                                 : read_setting(yaml, (enum key)key, &reading->common.application);
}

/* Options and modules add to the common ones; the rest replace them. */
static struct application complete(const struct entry *entry, const struct application *common,
                                   struct arena *arena)
{
    struct application own = entry->application;
    unsigned seen = entry->seen << SLURM;
    own.local |= common->local && !own.slurm;
    if (common->slurm && !own.local)
        own.slurm = arena_printf(arena, "%s\n%s", common->slurm, own.slurm ? own.slurm : "");
    if (common->modules)
        own.modules =
            arena_printf(arena, "%s\n%s", common->modules, own.modules ? own.modules : "");
    own.build = seen & 1U << BUILD ? own.build : common->build;
    own.prepare = seen & 1U << PREPARE ? own.prepare : common->prepare;
    own.validate = seen & 1U << VALIDATE ? own.validate : common->validate;
    own.time_limit = own.time_limit ? own.time_limit : common->time_limit;
    own.repeats = own.repeats ? own.repeats : common->repeats;
    own.maximize = own.pattern ? own.maximize : common->maximize;
    own.pattern = own.pattern ? own.pattern : common->pattern;
    own.figure = own.pattern ? transcript_compile(own.pattern, NULL) : NULL;
    return own;
}

int campaign_read(struct campaign *campaign, const char *path, struct error *error)
{
    *campaign = (struct campaign){0};
    struct reading reading = {.campaign = campaign};
    int result = yaml_read(&(struct yaml_document){.path = path,
                                                   .noun = "campaign",
                                                   .example = "applications:",
                                                   .entry = read_top_key,
                                                   .context = &reading},
                           error);
    for (size_t i = 0; result == 0 && i < reading.entries.count; i++)
        VEC_PUSH(campaign->applications, complete(&reading.entries.items[i],
                                                  &reading.common.application, &campaign->arena));
    VEC_FREE(reading.entries);
    table_free(&reading.names);
    if (result < 0)
        return -1;
    if (!campaign->applications.count)
        return error_set(error, "%s:1:1: the campaign has no applications", path);
    char *folder = realpath(dirname(arena_strdup(&campaign->arena, path)), NULL);
    campaign->folder = arena_strdup(&campaign->arena, folder);
    free(folder);
    return campaign->folder ? 0 : error_set(error, "%s: %s", path, strerror(errno));
}

void campaign_free(struct campaign *campaign)
{
    VEC_EACH (application, campaign->applications)
        transcript_release(application->figure);
    VEC_FREE(campaign->applications);
    arena_free(&campaign->arena);
}
