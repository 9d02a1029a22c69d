#include "cli/config.h"

#include "base/alloc.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <yaml.h>

struct reading {
    const char *path;
    const unsigned char *text;
    const struct config_handler *handler;
    struct error *error;
    yaml_parser_t parser;
    yaml_event_t event;
};

static int fail_at(const struct reading *reading, yaml_mark_t mark, const char *message)
{
    return error_set(reading->error, "%s:%zu:%zu: %s", reading->path, mark.line + 1,
                     mark.column + 1, message);
}

static int fail_here(const struct reading *reading, const char *message)
{
    return fail_at(reading, reading->event.start_mark, message);
}

/* For bytes that are no text, libyaml gives only their offset. */
static int fail_on_bytes(const struct reading *reading)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < reading->parser.problem_offset; i++) {
        mark.line += reading->text[i] == '\n';
        mark.column = reading->text[i] == '\n' ? 0 : mark.column + 1;
    }
    error_set(reading->error, "%s; save the file as plain UTF-8 text", reading->parser.problem);
    return fail_at(reading, mark, reading->error->text);
}

static int advance(struct reading *reading)
{
    yaml_parser_t *parser = &reading->parser;
    yaml_event_delete(&reading->event);
    if (yaml_parser_parse(parser, &reading->event))
        return 0;
    if (parser->error == YAML_READER_ERROR)
        return fail_on_bytes(reading);
    error_set(reading->error, "%s%s%s", parser->problem ? parser->problem : "not YAML",
              parser->context ? " " : "", parser->context ? parser->context : "");
    return fail_at(reading, parser->problem_mark, reading->error->text);
}

static const char *scalar(const struct reading *reading)
{
    return (const char *)reading->event.data.scalar.value;
}

static bool is_null(const struct reading *reading)
{
    if (reading->event.type != YAML_SCALAR_EVENT ||
        reading->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return false;
    const char *text = scalar(reading);
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static int read_scalar(struct reading *reading)
{
    const struct config_handler *handler = reading->handler;
    if (reading->event.type != YAML_SCALAR_EVENT)
        return fail_here(reading, "expected a plain value");
    if (!is_null(reading) && handler->value(handler->context, scalar(reading), reading->error) < 0)
        return fail_here(reading, reading->error->text);
    return 0;
}

/* Calls `read_item` on the first event of each item, up to the event that ends them. */
static int read_items(struct reading *reading, yaml_event_type_t end,
                      int (*read_item)(struct reading *reading))
{
    while (advance(reading) == 0) {
        if (reading->event.type == end)
            return 0;
        if (read_item(reading) < 0)
            break;
    }
    return -1;
}

static int read_setting(struct reading *reading)
{
    const struct config_handler *handler = reading->handler;
    if (reading->event.type != YAML_SCALAR_EVENT)
        return fail_here(reading, "expected the name of a setting");
    if (handler->key(handler->context, scalar(reading), reading->error) < 0)
        return fail_here(reading, reading->error->text);
    if (advance(reading) < 0)
        return -1;
    if (reading->event.type == YAML_SEQUENCE_START_EVENT)
        return read_items(reading, YAML_SEQUENCE_END_EVENT, read_scalar);
    return read_scalar(reading);
}

static int read_top(struct reading *reading)
{
    yaml_event_type_t type = reading->event.type;
    if (type == YAML_MAPPING_START_EVENT)
        return read_items(reading, YAML_MAPPING_END_EVENT, read_setting);
    if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
        type == YAML_DOCUMENT_END_EVENT || is_null(reading))
        return 0;
    return fail_here(reading,
                     "expected lines such as 'threshold: 5%', with a space after the colon");
}

static int parse(const char *path, const unsigned char *text, size_t size,
                 const struct config_handler *handler, struct error *error)
{
    struct reading reading = {.path = path, .text = text, .handler = handler, .error = error};
    if (!yaml_parser_initialize(&reading.parser))
        return error_set(error, "%s: out of memory", path);
    yaml_parser_set_input_string(&reading.parser, text, size);
    int result = read_items(&reading, YAML_STREAM_END_EVENT, read_top);
    yaml_event_delete(&reading.event);
    yaml_parser_delete(&reading.parser);
    return result;
}

int config_read(const char *path, bool optional, const struct config_handler *handler,
                struct error *error)
{
    /* This also passes over the home of another user, which sudo may have left in HOME. */
    if (optional && access(path, F_OK) < 0)
        return 0;
    FILE *file = fopen(path, "re");
    unsigned char *text = xcalloc(CONFIG_LIMIT + 1, 1);
    size_t size = file ? fread(text, 1, CONFIG_LIMIT + 1, file) : 0;
    int result = 0;
    if (!file || ferror(file))
        result = error_set(error, "%s: cannot read the configuration: %s", path, strerror(errno));
    else if (size > CONFIG_LIMIT)
        result = error_set(error, "%s: a configuration file may hold at most 1 MiB", path);
    else
        result = parse(path, text, size, handler, error);
    if (file)
        fclose(file);
    free(text);
    return result;
}
