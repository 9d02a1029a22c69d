#include "cli/cli.h"

#include "cli/catalogue.h"
#include "cli/knowledge.h"
#include "report/page.h"

#include <string.h>

enum { COLUMN = 26 };

static void write_property(struct page *page, struct arena *arena,
                           const struct asl_program *program, const struct asl_property *property)
{
    const char *kind = property->observation ? "observation" : "problem";
    kind = property->disabled ? arena_printf(arena, "%s, disabled", kind) : kind;
    if (property->refines >= 0)
        kind = arena_printf(arena, "%s, refines %s", kind,
                            program->properties[property->refines].name);
    page_row(page, arena_printf(arena, "  %s", property->name), COLUMN, "%s", kind);
    if (property->doc)
        page_row(page, "", 6, "%s", property->doc);
}

static void write_properties(struct page *page, struct arena *arena,
                             const struct asl_program *program)
{
    bool *written = arena_alloc(arena, program->property_count * sizeof *written);
    for (size_t first = 0; first < program->property_count; first++) {
        if (written[first])
            continue;
        const char *family = catalogue_family(&program->properties[first]);
        page_gap(page);
        page_line(page, "%s", family);
        for (size_t i = first; i < program->property_count; i++) {
            if (strcmp(catalogue_family(&program->properties[i]), family) == 0) {
                write_property(page, arena, program, &program->properties[i]);
                written[i] = true;
            }
        }
    }
}

static void write_attribute(struct page *page, struct arena *arena,
                            const struct asl_program *program,
                            const struct asl_attribute *attribute)
{
    const char *source = attribute->measurement, *doc = attribute->doc;
    if (!source)
        source = arena_printf(arena, "the pattern %s", program->patterns[attribute->pattern].name);
    page_row(page, arena_printf(arena, "  %s", attribute->name), COLUMN, "%s%s, from %s%s%s",
             attribute->type.set ? "set of " : "", catalogue_type(arena, program, attribute->type),
             source, doc ? ". " : "", doc ? doc : "");
}

static void write_class(struct page *page, struct arena *arena, const struct asl_program *program,
                        int index)
{
    const struct asl_class *class = &program->classes[index];
    const char *title = arena_printf(arena, "%s%s", class->name, class->event ? " (an event)" : "");
    if (class->parent >= 0)
        title = arena_printf(arena, "%s extends %s", title, program->classes[class->parent].name);
    page_gap(page);
    page_line(page, "%s%s%s", title, class->doc ? ": " : "", class->doc ? class->doc : "");
    for (size_t i = 0; i < program->attribute_count; i++)
        if (program->attributes[i].owner == index)
            write_attribute(page, arena, program, &program->attributes[i]);
}

static void write_model(struct page *page, struct arena *arena, const struct asl_program *program)
{
    for (size_t i = 0; i < program->class_count; i++)
        write_class(page, arena, program, (int)i);
    for (size_t i = 0; i < program->enum_count; i++) {
        const struct asl_enum *enumeration = &program->enums[i];
        char *members = xstrdup("");
        for (size_t k = 0; k < enumeration->member_count; k++)
            xappend(&members, "%s%s", k ? ", " : "", enumeration->members[k]);
        page_gap(page);
        page_line(page, "%s is one of %s", enumeration->name, members);
        free(members);
    }
}

static int run(const struct options *options)
{
    struct knowledge knowledge;
    int status = knowledge_load(&knowledge, options, NULL);
    struct page page = {.out = stdout};
    struct arena arena = {0};
    if (!status && options->markdown)
        catalogue_write(stdout, knowledge.program, &arena);
    else if (!status)
        (options->attributes ? write_model : write_properties)(&page, &arena, knowledge.program);
    arena_free(&arena);
    knowledge_free(&knowledge);
    return status;
}

const struct command command_properties = {
    .name = "properties",
    .usage = "",
    .summary = "list the properties that a search looks for",
    .details = "Lists the properties by family. A problem is time that could be saved; an "
               "observation says where time goes.",
    .options = OPTION(ATTRIBUTES) | OPTION(MARKDOWN) | FILE_LISTS,
    .run = run,
};
