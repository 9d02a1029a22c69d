#include "base/yaml.h"

#include "base/yaml_events.h"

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

int yaml_advance(struct yaml *yaml)
{
    if (yaml->next == yaml->events->order.count)
        return yaml_fail(yaml, "the file ends too early");
    yaml->event = yaml->events->parsed.items[yaml->events->order.items[yaml->next++]].event;
    return 0;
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

/* A key that the reader does not know may be there only to hold what aliases refer to. */
static int read_top_entry(struct yaml *yaml)
{
    size_t value = yaml->next;
    int result = yaml->entry(yaml);
    size_t length =
        result < 0 && yaml->next == value ? yaml_events_template(yaml->events, value - 1) : 0;
    yaml->next += length;
    return length ? 0 : result;
}

static int read_stream(struct yaml *yaml, const struct yaml_document *document)
{
    int result = 0;
    while (result == 0 && (result = yaml_advance(yaml)) == 0 &&
           yaml->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_type_t type = yaml->event.type;
        if (type == YAML_MAPPING_START_EVENT)
            result = yaml_items(yaml, YAML_MAPPING_END_EVENT, read_top_entry);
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
    struct yaml_events events;
    struct yaml yaml = {.path = document->path,
                        .context = document->context,
                        .error = error,
                        .entry = document->entry,
                        .events = &events};
    int result = yaml_events_parse(&events, text, size) < 0
                     ? yaml_fail_at(&yaml, events.mark, events.problem.text)
                     : read_stream(&yaml, document);
    yaml_events_free(&events);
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
