#include "strategies/child.h"

#include <jansson.h>

struct child_search child_read(const char *path)
{
    json_t *document = json_load_file(path, 0, NULL), *run = json_object_get(document, "run");
    struct child_search search = {json_integer_value(json_object_get(run, "id")),
                                  json_number_value(json_object_get(run, "wall_seconds"))};
    json_decref(document);
    return search;
}
