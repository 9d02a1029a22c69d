#include "report/html/template.h"

#include "base/alloc.h"
#include "report/markup.h"

#include <stdbool.h>
#include <string.h>

struct stretch {
    const char *start, *end;
};

struct tag {
    const char *start, *end; /* with its braces; both are the stretch's end if there is none */
    char kind;
    char name[32];
};

static struct tag next_tag(const char *from, const char *end)
{
    const char *start = memmem(from, (size_t)(end - from), "{{", 2),
               *close = start ? strstr(start, "}}") : NULL;
    if (!close)
        return (struct tag){.start = end, .end = end};
    struct tag tag = {start, close + 2, (char)(strchr("#^/&*", start[2]) ? start[2] : '\0'), ""};
    const char *name = start + 2 + (tag.kind != '\0');
    snprintf(tag.name, sizeof tag.name, "%.*s", (int)(close - name), name);
    return tag;
}

static struct tag closing_tag(const char *from, const char *end)
{
    struct tag tag = next_tag(from, end);
    for (int depth = 1; tag.start < end; tag = next_tag(tag.end, end)) {
        depth += tag.kind == '#' || tag.kind == '^' ? 1 : tag.kind == '/' ? -1 : 0;
        if (!depth)
            break;
    }
    return tag;
}

/* `section` is the innermost one that is for an array's items. */
static void fill(FILE *out, struct stretch text, struct stretch section, const json_t *data)
{
    for (const char *at = text.start; at < text.end;) {
        struct tag tag = next_tag(at, text.end);
        fwrite(at, 1, (size_t)(tag.start - at), out);
        const json_t *value = strcmp(tag.name, ".") == 0 ? data : json_object_get(data, tag.name);
        bool opens = tag.kind == '#' || tag.kind == '^';
        struct tag closing = opens ? closing_tag(tag.end, text.end) : tag;
        struct stretch body = opens ? (struct stretch){tag.end, closing.start} : section;
        at = closing.end;
        if (tag.kind == '*' || (tag.kind == '#' && json_is_array(value)))
            for (size_t i = 0; i < json_array_size(value); i++)
                fill(out, body, body, json_array_get(value, i));
        else if (opens && (tag.kind == '#') == (value != NULL))
            fill(out, body, section, json_is_object(value) ? value : data);
        else if (tag.kind == '&' && json_is_string(value))
            fputs(json_string_value(value), out);
        else if (!tag.kind && json_is_string(value))
            markup_xml(out, json_string_value(value));
    }
}

void template_fill(FILE *out, const char *template, const json_t *data)
{
    fill(out, (struct stretch){template, template + strlen(template)}, (struct stretch){0}, data);
}
