#include "base/yaml.h"

#include "base/alloc.h"

#include <errno.h>
#include <strings.h>

int yaml_fail_at(const struct yaml *yaml, yaml_mark_t mark, const char *message)
{
    return error_set(yaml->error, "%s:%zu:%zu: %s", yaml->path, mark.line + 1, mark.column + 1,
                     message);
}

int yaml_fail(const struct yaml *yaml, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvprintf(format, arguments);
    va_end(arguments);
    yaml_fail_at(yaml, yaml->event.start_mark, message);
    free(message);
    return -1;
}

/* For bytes that are no text, libyaml gives only their offset. */
static int fail_on_bytes(const struct yaml *yaml)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < yaml->parser.problem_offset; i++) {
        mark.line += yaml->text[i] == '\n';
        mark.column = yaml->text[i] == '\n' ? 0 : mark.column + 1;
    }
    error_set(yaml->error, "%s; save the file as plain UTF-8 text", yaml->parser.problem);
    return yaml_fail_at(yaml, mark, yaml->error->text);
}

int yaml_advance(struct yaml *yaml)
{
    yaml_parser_t *parser = &yaml->parser;
    yaml_event_delete(&yaml->event);
    if (yaml_parser_parse(parser, &yaml->event))
        return 0;
    if (parser->error == YAML_READER_ERROR)
        return fail_on_bytes(yaml);
    error_set(yaml->error, "%s%s%s", parser->problem ? parser->problem : "not YAML",
              parser->context ? " " : "", parser->context ? parser->context : "");
    return yaml_fail_at(yaml, parser->problem_mark, yaml->error->text);
}

const char *yaml_scalar(struct yaml *yaml)
{
    if (yaml->event.type == YAML_SCALAR_EVENT)
        return (const char *)yaml->event.data.scalar.value;
    yaml_fail(yaml, "expected a plain value");
    return NULL;
}

bool yaml_is_null(const struct yaml *yaml)
{
    if (yaml->event.type != YAML_SCALAR_EVENT ||
        yaml->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return false;
    const char *text = (const char *)yaml->event.data.scalar.value;
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

int yaml_items(struct yaml *yaml, yaml_event_type_t end, yaml_handler *handler)
{
    while (yaml_advance(yaml) == 0) {
        if (yaml->event.type == end)
            return 0;
        if (handler(yaml) < 0)
            break;
    }
    return -1;
}

static int read_stream(struct yaml *yaml, const struct yaml_document *document)
{
    int result = 0;
    while (result == 0 && (result = yaml_advance(yaml)) == 0 &&
           yaml->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_type_t type = yaml->event.type;
        if (type == YAML_MAPPING_START_EVENT)
            result = yaml_items(yaml, YAML_MAPPING_END_EVENT, document->entry);
        else if (type != YAML_STREAM_START_EVENT && type != YAML_DOCUMENT_START_EVENT &&
                 type != YAML_DOCUMENT_END_EVENT && !yaml_is_null(yaml))
            result = yaml_fail(yaml, "expected lines such as '%s', with a space after the colon",
                               document->example);
    }
    return result;
}

static int parse(const struct yaml_document *document, const char *text, size_t size,
                 struct error *error)
{
    struct yaml yaml = {.path = document->path,
                        .text = (const unsigned char *)text,
                        .context = document->context,
                        .error = error};
    if (!yaml_parser_initialize(&yaml.parser))
        return error_set(error, "%s: out of memory", document->path);
    yaml_parser_set_input_string(&yaml.parser, yaml.text, size);
    int result = read_stream(&yaml, document);
    yaml_event_delete(&yaml.event);
    yaml_parser_delete(&yaml.parser);
    return result;
}

int yaml_read(const struct yaml_document *document, struct error *error)
{
    if (document->text)
        return parse(document, document->text, strlen(document->text), error);
    FILE *file = fopen(document->path, "re");
    char *text = xcalloc(YAML_LIMIT + 1, 1);
    size_t size = file ? fread(text, 1, YAML_LIMIT + 1, file) : 0;
    int result = 0;
    if (!file || ferror(file))
        result = error_set(error, "%s: cannot read the %s: %s", document->path, document->noun,
                           strerror(errno));
    else if (size > YAML_LIMIT)
        result = error_set(error, "%s: the %s file may hold at most 1 MiB", document->path,
                           document->noun);
    else
        result = parse(document, text, size, error);
    if (file)
        fclose(file);
    free(text);
    return result;
}
