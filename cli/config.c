#include "cli/config.h"

#include "base/yaml.h"

#include <unistd.h>

static int read_value(struct yaml *yaml)
{
    const struct config_handler *handler = yaml->context;
    const char *text = yaml_scalar(yaml);
    if (text && !yaml_is_null(yaml) && handler->value(handler->context, text, yaml->error) < 0)
        return yaml_fail(yaml, "%s", yaml->error->text);
    return text ? 0 : -1;
}

static int read_setting(struct yaml *yaml)
{
    const struct config_handler *handler = yaml->context;
    const char *name = yaml_scalar(yaml);
    if (!name)
        return yaml_fail(yaml, "expected the name of a setting");
    if (handler->key(handler->context, name, yaml->error) < 0)
        return yaml_fail(yaml, "%s", yaml->error->text);
    if (yaml_advance(yaml) < 0)
        return -1;
    return yaml->event.type == YAML_SEQUENCE_START_EVENT
               ? yaml_items(yaml, YAML_SEQUENCE_END_EVENT, read_value)
               : read_value(yaml);
}

int config_read(const char *path, bool optional, const struct config_handler *handler,
                struct error *error)
{
    /* This also passes over the home of another user, which sudo may have left in HOME. */
    if (optional && access(path, F_OK) < 0)
        return 0;
    return yaml_read(&(struct yaml_document){path, "configuration", "threshold: 5%",
                                             .entry = read_setting, .context = (void *)handler},
                     error);
}
