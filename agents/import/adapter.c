/* Reads and checks an adapter's file. */
#include "agents/import/adapter.h"

#include "asl/source.h"
#include "base/embed.h"
#include "base/yaml.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <strings.h>

EMBED(adapter_perf, "agents/import/adapters/perf.yaml");
EMBED(adapter_eztrace, "agents/import/adapters/eztrace.yaml");

enum { MOST_ATTRIBUTES = 256 };
enum key { NAME, COMMAND, READ, FORMAT, ATTRIBUTES, TYPE, UNIT, MATCH, FROM, ABOUT, KEYS };
enum {
    TOP_KEYS = 1 << NAME | 1 << COMMAND | 1 << READ | 1 << FORMAT | 1 << ATTRIBUTES,
    ATTRIBUTE_KEYS = 1 << NAME | 1 << TYPE | 1 << UNIT | 1 << MATCH | 1 << FROM | 1 << ABOUT,
};

static const char *const key_names[KEYS] = {"name", "command", "read",  "format", "attributes",
                                            "type", "unit",    "match", "from",   "about"};

/* The entries of one mapping. */
struct entries {
    unsigned allowed;
    const char *values[KEYS];
    yaml_mark_t marks[KEYS], start;
};

struct reading {
    struct arena *arena;
    struct adapter adapter;
    struct entries top, *current;
};

/* Returns the index of the word among the names, or -1 after a message at the mark. */
static int choose(struct yaml *yaml, yaml_mark_t mark, const char *noun, const char *word,
                  const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, names[i]) == 0)
            return (int)i;
    asl_suggest_unknown(yaml->error, noun, word, names, count);
    return yaml_fail_at(yaml, mark, yaml->error->text);
}

static int read_key(struct yaml *yaml, struct entries *entries)
{
    const char *names[KEYS], *word = yaml_scalar(yaml);
    enum key keys[KEYS];
    size_t count = 0;
    for (enum key key = 0; key < KEYS; key++) {
        if (entries->allowed >> key & 1) {
            names[count] = key_names[key];
            keys[count++] = key;
        }
    }
    int index = word ? choose(yaml, yaml->event.start_mark, "key", word, names, count) : -1;
    if (index >= 0 && entries->values[keys[index]])
        return yaml_fail(yaml, "%s is given twice", names[index]);
    return index < 0 || yaml_advance(yaml) < 0 ? -1 : (int)keys[index];
}

static int add_word(struct yaml *yaml, const char *word)
{
    static const char *const names[] = {"command", "launcher", "program", "folder", "mpi"};
    struct reading *reading = yaml->context;
    for (const char *brace = word; (brace = strchr(brace, '{')); brace++) {
        size_t length = strspn(brace + 1, "abcdefghijklmnopqrstuvwxyz");
        if (!length || brace[1 + length] != '}' || (brace > word && brace[-1] == '$'))
            continue;
        int index = choose(yaml, yaml->event.start_mark, "placeholder",
                           arena_printf(reading->arena, "%.*s", (int)length, brace + 1), names,
                           COUNT_OF(names));
        if (index < 0)
            return -1;
        if (index < 3 && strlen(word) != length + 2)
            return yaml_fail(yaml, "{%s} stands for several words, so it must be a word by itself",
                             names[index]);
    }
    VEC_PUSH(reading->adapter.command, arena_strdup(reading->arena, word));
    return 0;
}

static int read_word(struct yaml *yaml)
{
    if (yaml->event.type == YAML_MAPPING_START_EVENT)
        return yaml_fail(yaml, "put a value that starts with a brace between quotes");
    const char *word = yaml_scalar(yaml);
    return word ? add_word(yaml, word) : -1;
}

/* Blanks part the words, except between quotes. No shell sees them. */
static int split_command(struct yaml *yaml, const char *text)
{
    char *word = arena_alloc(((struct reading *)yaml->context)->arena, strlen(text) + 1);
    for (text += strspn(text, " \t\n"); *text; text += strspn(text, " \t\n")) {
        char *end = word, quote = 0;
        for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? 0 : *text);
            else
                *end++ = *text;
        }
        *end = '\0';
        text += isspace((unsigned char)*text) != 0;
        if (quote)
            return yaml_fail(yaml, "a quote in the command is not closed");
        if (add_word(yaml, word) < 0)
            return -1;
    }
    return 0;
}

static int read_attribute(struct yaml *yaml);

static int read_entry(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    struct entries *entries = reading->current;
    int key = read_key(yaml, entries);
    if (key < 0)
        return -1;
    entries->marks[key] = yaml->event.start_mark;
    entries->values[key] = "";
    bool list = yaml->event.type == YAML_SEQUENCE_START_EVENT;
    if (key == ATTRIBUTES && !list)
        return yaml_fail(yaml, "expected a list of attributes, each starting with '- name:'");
    if (list && (key == ATTRIBUTES || key == COMMAND))
        return yaml_items(yaml, YAML_SEQUENCE_END_EVENT,
                          key == COMMAND ? read_word : read_attribute);
    if (yaml->event.type == YAML_MAPPING_START_EVENT)
        return read_word(yaml);
    const char *text = yaml_scalar(yaml);
    entries->values[key] = yaml_is_null(yaml) ? NULL : arena_strdup(reading->arena, text);
    return !text ? -1 : key == COMMAND ? split_command(yaml, text) : 0;
}

static bool is_name(const char *text)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *text && !isdigit((unsigned char)*text) && !text[strspn(text, letters)];
}

static int name_attribute(struct yaml *yaml, const struct entries *entries,
                          struct adapter_attribute *attribute)
{
    static const char *const classes[] = {"Run", "Step", "Process", "Function"};
    struct arena *arena = ((struct reading *)yaml->context)->arena;
    const char *title = entries->values[NAME], *dot = title ? strchr(title, '.') : NULL;
    if (!dot || !is_name(dot + 1))
        return yaml_fail_at(
            yaml, title ? entries->marks[NAME] : entries->start,
            "an attribute needs a name with its class, such as 'name: Function.cache_misses'");
    int class =
        choose(yaml, entries->marks[NAME], "class",
               arena_printf(arena, "%.*s", (int)(dot - title), title), classes, COUNT_OF(classes));
    if (class < 0)
        return -1;
    attribute->class = classes[class];
    attribute->name = dot + 1;
    attribute->title = arena_printf(arena, "%s.%s", attribute->class, attribute->name);
    return 0;
}

/* A unit gives the type too. */
static int type_attribute(struct yaml *yaml, const struct entries *entries,
                          struct adapter_attribute *attribute)
{
    static const char *const types[] = {"NUMBER", "TIME", "BYTES"};
    struct token one = {.number = 1};
    const char *unit = entries->values[UNIT], *type = entries->values[TYPE];
    const char *mistake =
        unit ? asl_apply_unit(&one, unit, ((struct reading *)yaml->context)->arena) : NULL;
    if (mistake)
        return yaml_fail_at(yaml, entries->marks[UNIT], mistake);
    int implied = one.time + 2 * one.bytes,
        index = type ? choose(yaml, entries->marks[TYPE], "type", type, types, COUNT_OF(types))
                     : implied;
    if (index >= 0 && unit && index != implied)
        return yaml_fail_at(yaml, entries->marks[UNIT],
                            "this unit does not fit the attribute's type");
    attribute->type = types[index < 0 ? 0 : index];
    attribute->scale = one.number;
    return index < 0 ? -1 : 0;
}

static int compile_pattern(struct yaml *yaml, const struct entries *entries,
                           struct adapter_attribute *attribute)
{
    int code;
    size_t offset;
    uint32_t groups = 0;
    pcre2_code *pattern = attribute->pattern = pcre2_compile(
        (PCRE2_SPTR)entries->values[MATCH], PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
    if (!pattern) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(code, message, sizeof message);
        error_set(yaml->error, "the regular expression is wrong at its character %zu: %s",
                  offset + 1, (const char *)message);
        return yaml_fail_at(yaml, entries->marks[MATCH], yaml->error->text);
    }
    pcre2_pattern_info(pattern, PCRE2_INFO_CAPTURECOUNT, &groups);
    if (pcre2_substring_number_from_name(pattern, (PCRE2_SPTR) "value") < 0 && groups != 1)
        return yaml_fail_at(
            yaml, entries->marks[MATCH],
            "the regular expression needs a group (?<value>...), or only one group");
    if (strcmp(attribute->class, "Function") == 0 &&
        pcre2_substring_number_from_name(pattern, (PCRE2_SPTR) "function") < 0)
        return yaml_fail_at(
            yaml, entries->marks[MATCH],
            "for a Function, the regular expression needs a group (?<function>...)");
    return 0;
}

static int read_attribute(struct yaml *yaml)
{
    struct reading *reading = yaml->context;
    struct entries entries = {.allowed = ATTRIBUTE_KEYS, .start = yaml->event.start_mark};
    if (yaml->event.type != YAML_MAPPING_START_EVENT)
        return yaml_fail(yaml, "expected an attribute, such as '- name: Step.energy'");
    if (reading->adapter.attributes.count == MOST_ATTRIBUTES)
        return yaml_fail(yaml, "an adapter can have at most %d attributes", MOST_ATTRIBUTES);
    reading->current = &entries;
    int result = yaml_items(yaml, YAML_MAPPING_END_EVENT, read_entry);
    reading->current = &reading->top;
    VEC_PUSH(reading->adapter.attributes,
             (struct adapter_attribute){.about = entries.values[ABOUT],
                                        .line = (int)entries.start.line + 1});
    struct adapter_attribute *attribute =
        &reading->adapter.attributes.items[reading->adapter.attributes.count - 1];
    if (result < 0 || name_attribute(yaml, &entries, attribute) < 0 ||
        type_attribute(yaml, &entries, attribute) < 0)
        return -1;
    if (!entries.values[MATCH] == !entries.values[FROM] ||
        (entries.values[FROM] && !strchr(entries.values[FROM], '.')))
        return yaml_fail_at(yaml, entries.start,
                            "an attribute needs either 'match', for a text, or 'from: "
                            "Class.attribute', for a trace");
    bool of_function = strcmp(attribute->class, "Function") == 0;
    attribute->from = entries.values[FROM]
                          ? entries.values[FROM]
                          : arena_printf(reading->arena, "%s.%s",
                                         of_function ? "Function" : "Process", attribute->title);
    return entries.values[MATCH] ? compile_pattern(yaml, &entries, attribute) : 0;
}

static bool has_word(const struct adapter *adapter, const char *word)
{
    bool found = false;
    VEC_EACH (each, adapter->command)
        found |= strcmp(*each, word) == 0;
    return found;
}

static int check_whole(struct yaml *yaml, struct reading *reading)
{
    struct adapter *adapter = &reading->adapter;
    const struct entries *top = &reading->top;
    const char *format = top->values[FORMAT];
    adapter->name = top->values[NAME];
    adapter->read = top->values[READ] ? top->values[READ] : "stdout";
    if (!adapter->name || !*adapter->name || adapter->name[strcspn(adapter->name, "\"\\{}\n\r")])
        return yaml_fail_at(yaml, top->marks[NAME],
                            "an adapter needs a plain name, such as 'name: gprof'");
    if (!has_word(adapter, "{command}") && !has_word(adapter, "{program}"))
        return yaml_fail_at(
            yaml, top->marks[COMMAND],
            "an adapter needs a command with {command} in it, or with {launcher} and {program}");
    if (strcmp(adapter->read, "stdout") != 0 && strcmp(adapter->read, "stderr") != 0 &&
        strncmp(adapter->read, "{folder}/", strlen("{folder}/")) != 0)
        return yaml_fail_at(yaml, top->marks[READ],
                            "read is stdout, stderr, or files such as \"{folder}/*.txt\"");
    int index = format ? choose(yaml, top->marks[FORMAT], "format", format,
                                (const char *const[]){"text", "trace"}, 2)
                       : 0;
    adapter->trace = index == 1;
    if (index >= 0 && !adapter->attributes.count)
        return yaml_fail_at(yaml, top->marks[ATTRIBUTES], "an adapter needs a list of attributes");
    VEC_EACH (attribute, adapter->attributes)
        if (index >= 0 && adapter->trace != !attribute->pattern)
            return yaml_fail_at(yaml, (yaml_mark_t){.line = (size_t)attribute->line - 1},
                                "'from' goes with 'format: trace', and 'match' with a text");
    return index < 0 ? -1 : 0;
}

/* A comment for the catalogue takes the line above, where that is free. */
static const char *declare(const struct adapter *adapter, struct arena *arena)
{
    char *text = NULL;
    int line = 1;
    VEC_EACH (attribute, adapter->attributes) {
        bool room = attribute->about && line + 2 <= attribute->line;
        for (; line < attribute->line - (room ? 2 : 0); line++)
            xappend(&text, "\n");
        xappend(&text, "EXTEND %s { ", attribute->class);
        if (room)
            xappend(&text, "\n/// %.*s\n", (int)strcspn(attribute->about, "\r\n"),
                    attribute->about);
        line += room ? 2 : 0;
        xappend(&text, "%s %s BY tool \"%s\" } ", attribute->type, attribute->name, adapter->name);
    }
    const char *kept = arena_strdup(arena, text);
    free(text);
    return kept;
}

static void free_adapter(struct adapter *adapter)
{
    VEC_EACH (attribute, adapter->attributes)
        pcre2_code_free(attribute->pattern);
    VEC_FREE(adapter->attributes);
    VEC_FREE(adapter->command);
}

static int load(struct adapters *adapters, const char *path, const char *text, struct error *error)
{
    struct reading reading = {
        .arena = &adapters->arena, .adapter.path = path, .top.allowed = TOP_KEYS};
    reading.current = &reading.top;
    if (yaml_read(
            &(struct yaml_document){path, "adapter", "name: gprof", text, read_entry, &reading},
            error) < 0 ||
        check_whole(&(struct yaml){.path = path, .error = error}, &reading) < 0) {
        free_adapter(&reading.adapter);
        return -1;
    }
    reading.adapter.declarations = declare(&reading.adapter, &adapters->arena);
    VEC_EACH (earlier, adapters->list) {
        if (strcmp(earlier->name, reading.adapter.name) == 0) {
            free_adapter(earlier);
            *earlier = reading.adapter;
            return 0;
        }
    }
    VEC_PUSH(adapters->list, reading.adapter);
    return 0;
}

int adapters_load(struct adapters *adapters, const char *const *paths, size_t count,
                  struct error *error)
{
    int result = load(adapters, "adapters/perf.yaml", adapter_perf, error) |
                 load(adapters, "adapters/eztrace.yaml", adapter_eztrace, error);
    for (size_t i = 0; i < count && result == 0; i++)
        result = load(adapters, paths[i], NULL, error);
    return result;
}

void adapters_free(struct adapters *adapters)
{
    VEC_EACH (adapter, adapters->list)
        free_adapter(adapter);
    VEC_FREE(adapters->list);
    arena_free(&adapters->arena);
}
