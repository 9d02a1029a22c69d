#include "base/yaml_events.h"

#include "base/hash.h"
#include "base/table.h"

#include <ctype.h>
#include <string.h>

/* A few lines of aliases to aliases can stand for more than any memory holds. */
enum { DEEPEST = 64, MOST_STEPS = 1 << 21, MOST_BYTES = 1 << 24 };

struct expansion {
    struct yaml_events *events;
    size_t steps, bytes;
};

static int fail(struct yaml_events *events, yaml_mark_t mark, const char *message)
{
    events->mark = mark;
    return error_set(&events->problem, "%s", message);
}

/* For bytes that are no text, libyaml gives only their offset. */
static int fail_on_bytes(struct yaml_events *events, const yaml_parser_t *parser, const char *text)
{
    for (size_t i = 0; i < parser->problem_offset; i++) {
        events->mark.line += text[i] == '\n';
        events->mark.column = text[i] == '\n' ? 0 : events->mark.column + 1;
    }
    return error_set(&events->problem, "%s; save the file as plain UTF-8 text", parser->problem);
}

static const char *line_at(const char *text, size_t wanted)
{
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t line = 0; *text && line < wanted; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return text;
}

/* Whether a tab is among the blanks and dashes that start the line, up to the mark. */
static bool find_tab(const char *text, yaml_mark_t *mark)
{
    text = line_at(text, mark->line);
    size_t column = strspn(text, " -?");
    if (text[column] != '\t' || column > mark->column)
        return false;
    mark->column = column;
    return true;
}

static int fail_on_syntax(struct yaml_events *events, const yaml_parser_t *parser, const char *text)
{
    if (parser->error == YAML_READER_ERROR)
        return fail_on_bytes(events, parser, text);
    events->mark = parser->problem_mark;
    if (parser->error == YAML_SCANNER_ERROR && parser->problem &&
        (strstr(parser->problem, "tab char") || strstr(parser->problem, "cannot start")) &&
        find_tab(text, &events->mark))
        return error_set(&events->problem, "YAML allows no tab here; indent with spaces");
    if (strncmp(line_at(text, events->mark.line), "```", 3) == 0)
        return error_set(&events->problem, "``` is Markdown, not YAML; remove this line");
    /* The parser takes the key for text, and stumbles only in a later line. */
    const char *space = strstr(text, ":\xc2\xa0");
    if (space && space < line_at(text, events->mark.line + 1)) {
        events->mark.line = 0;
        for (const char *next = line_at(text, 1); next <= space; next = line_at(next, 1))
            events->mark.line++;
        events->mark.column = (size_t)(space + 1 - line_at(text, events->mark.line));
        return error_set(&events->problem, "a no-break space follows the colon; type a plain one");
    }
    return error_set(&events->problem, "%s%s%s", parser->problem ? parser->problem : "not YAML",
                     parser->context ? " " : "", parser->context ? parser->context : "");
}

static int nesting(const yaml_event_t *event)
{
    return (event->type == YAML_MAPPING_START_EVENT || event->type == YAML_SEQUENCE_START_EVENT) -
           (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT);
}

static const char *anchor_of(const yaml_event_t *event)
{
    return (
        const char *)(event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                      : event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
                      : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                 : NULL);
}

static int resolve(struct yaml_events *events, const struct table *anchors,
                   struct yaml_parsed *alias)
{
    const char *name = (const char *)alias->event.data.alias.anchor;
    const size_t *target = table_get(anchors, hash_text(0, name));
    events->mark = alias->event.start_mark;
    if (!target)
        return error_set(&events->problem,
                         "no &%s comes before *%s; put quotes around a text that starts with *",
                         name, name);
    if (!events->parsed.items[*target].end)
        return error_set(&events->problem, "*%s is within the value that it stands for", name);
    alias->target = *target;
    events->parsed.items[*target].aliased = true;
    return 0;
}

static int parse_all(struct yaml_events *events, yaml_parser_t *parser, const char *text)
{
    struct table anchors = {0};
    size_t open[DEEPEST] = {0}, depth = 0;
    int result = 0;
    for (yaml_event_t event = {0}; result == 0 && event.type != YAML_STREAM_END_EVENT;) {
        if (!yaml_parser_parse(parser, &event)) {
            result = fail_on_syntax(events, parser, text);
            break;
        }
        size_t index = events->parsed.count;
        VEC_PUSH(events->parsed,
                 (struct yaml_parsed){event, nesting(&event) > 0 ? 0 : index + 1, index, false});
        if (anchor_of(&event))
            *(size_t *)table_ensure(&anchors, hash_text(0, anchor_of(&event)), sizeof index) =
                index;
        if (event.type == YAML_ALIAS_EVENT)
            result = resolve(events, &anchors, &events->parsed.items[index]);
        else if (nesting(&event) > 0 && depth == DEEPEST)
            result = fail(events, event.start_mark, "lists and mappings are nested too deeply");
        else if (nesting(&event) > 0)
            open[depth++] = index;
        else if (nesting(&event) < 0 && depth)
            events->parsed.items[open[--depth]].end = index + 1;
    }
    table_free_values(&anchors);
    return result;
}

static const char *text_of(const struct yaml_parsed *node)
{
    return node->event.type == YAML_SCALAR_EVENT ? (const char *)node->event.data.scalar.value : "";
}

/* The readers take keys in any letter case. */
static uint64_t key_of(const struct yaml_parsed *node)
{
    uint64_t key = 0;
    for (const char *c = text_of(node); *c; c++)
        key = hash_add(key, (uint64_t)tolower((unsigned char)*c));
    return key;
}

static bool is_merge_key(const struct yaml_parsed *node)
{
    return strcmp(text_of(node), "<<") == 0 &&
           node->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

static int step(struct expansion *expansion, const struct yaml_parsed *node, int depth)
{
    if (node->event.type == YAML_SCALAR_EVENT)
        expansion->bytes += node->event.data.scalar.length;
    return ++expansion->steps > MOST_STEPS || expansion->bytes > MOST_BYTES || depth > 2 * DEEPEST
               ? fail(expansion->events, node->event.start_mark,
                      "with its aliases written out, the file is too large")
               : 0;
}

static int expand(struct expansion *expansion, size_t index, int depth);

/* Adds the entries of a mapping whose keys no other mapping has given: first its own, and then
 * those that it merges. A key that it has twice stays twice, for the reader to refuse. */
static int add_entries(struct expansion *expansion, size_t index, struct table *given, int depth)
{
    struct yaml_parsed *nodes = expansion->events->parsed.items,
                       *mapping = &nodes[nodes[index].target];
    size_t first = nodes[index].target + 1;
    struct table own = {0};
    if (mapping->event.type != YAML_MAPPING_START_EVENT)
        return fail(expansion->events, nodes[index].event.start_mark,
                    "<< takes a mapping or a list of them, such as *common");
    int result = step(expansion, mapping, depth);
    for (size_t key = first; !result && key + 1 < mapping->end; key = nodes[nodes[key].end].end) {
        const struct yaml_parsed *name = &nodes[nodes[key].target];
        uint64_t hash = key_of(name);
        result = step(expansion, name, depth);
        if (result || is_merge_key(name) || (table_get(given, hash) && !table_get(&own, hash)))
            continue;
        table_put(given, hash, mapping);
        table_put(&own, hash, mapping);
        result = expand(expansion, key, depth) < 0 ? -1 : expand(expansion, nodes[key].end, depth);
    }
    table_free(&own);
    for (size_t key = first; !result && key + 1 < mapping->end; key = nodes[nodes[key].end].end) {
        size_t value = nodes[key].end, list = nodes[value].target;
        if (!is_merge_key(&nodes[nodes[key].target]))
            continue;
        if (nodes[list].event.type != YAML_SEQUENCE_START_EVENT)
            result = add_entries(expansion, value, given, depth + 1);
        else
            for (size_t at = list + 1; !result && at + 1 < nodes[list].end; at = nodes[at].end)
                result = add_entries(expansion, at, given, depth + 1);
    }
    return result;
}

static int expand(struct expansion *expansion, size_t index, int depth)
{
    struct yaml_events *events = expansion->events;
    const struct yaml_parsed *nodes = events->parsed.items;
    index = nodes[index].target;
    int result = step(expansion, &nodes[index], depth);
    VEC_PUSH(events->order, index);
    if (result < 0 || nesting(&nodes[index].event) <= 0)
        return result;
    struct table given = {0};
    if (nodes[index].event.type == YAML_MAPPING_START_EVENT)
        result = add_entries(expansion, index, &given, depth + 1);
    else
        for (size_t at = index + 1; !result && at + 1 < nodes[index].end; at = nodes[at].end)
            result = expand(expansion, at, depth + 1);
    table_free(&given);
    VEC_PUSH(events->order, nodes[index].end - 1);
    return result;
}

int yaml_events_parse(struct yaml_events *events, const char *text, size_t size)
{
    *events = (struct yaml_events){0};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_set(&events->problem, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    int result = parse_all(events, &parser, text);
    yaml_parser_delete(&parser);
    struct expansion expansion = {.events = events};
    for (size_t at = 0; !result && at < events->parsed.count; at = events->parsed.items[at].end)
        result = expand(&expansion, at, 0);
    return result;
}

void yaml_events_free(struct yaml_events *events)
{
    VEC_EACH (node, events->parsed)
        yaml_event_delete(&node->event);
    VEC_FREE(events->parsed);
    VEC_FREE(events->order);
}

static const struct yaml_parsed *at_position(const struct yaml_events *events, size_t position)
{
    return &events->parsed.items[events->order.items[position]];
}

static size_t length_at(const struct yaml_events *events, size_t position)
{
    size_t length = 0;
    int depth = 0;
    do
        depth += nesting(&at_position(events, position + length++)->event);
    while (depth > 0);
    return length;
}

size_t yaml_events_template(const struct yaml_events *events, size_t key)
{
    const char *name = text_of(at_position(events, key));
    if (!*name)
        return 0;
    size_t length = length_at(events, key + 1);
    bool aliased = false;
    for (size_t i = 1; i <= length; i++)
        aliased |= at_position(events, key + i)->aliased;
    /* Any other value under an unknown key is more likely a misspelt setting. */
    bool named = *name == '.' || strncmp(name, "x-", 2) == 0;
    if (!aliased ||
        !(named || at_position(events, key + 1)->event.type == YAML_MAPPING_START_EVENT))
        return 0;
    return length;
}
