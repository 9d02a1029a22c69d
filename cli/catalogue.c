#include "cli/catalogue.h"

#include "base/alloc.h"

#include <string.h>

const char *catalogue_family(const struct asl_property *property)
{
    return property->family ? property->family : "Other";
}

static const char *unit_of(struct arena *arena, struct asl_type type)
{
    static const struct {
        int time, bytes;
        const char *name;
    } units[] = {{0, 0, "number"}, {1, 0, "seconds"}, {0, 1, "bytes"}, {-1, 1, "bytes per second"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].time == type.time && units[i].bytes == type.bytes)
            return units[i].name;
    return arena_printf(arena, "seconds^%d bytes^%d", type.time, type.bytes);
}

const char *catalogue_type(struct arena *arena, const struct asl_program *program,
                           struct asl_type type)
{
    switch (type.kind) {
    case ASL_NUMBER:
        return unit_of(arena, type);
    case ASL_BOOL:
        return "true or false";
    case ASL_TEXT:
        return "text";
    case ASL_ENUM:
        return program->enums[type.index].name;
    default:
        return program->classes[type.index].name;
    }
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* The attributes that decide whether it holds, and how much it costs. */
static void write_reads(FILE *out, const struct asl_program *program,
                        const struct asl_property *property)
{
    const char *separator = "";
    for (int i = 0; i < (int)program->attribute_count; i++) {
        if (!asl_reads_has(property->condition.reads, i) &&
            !asl_reads_has(property->severity.reads, i))
            continue;
        int owner = program->attributes[i].owner;
        bool own = asl_is_a(program, property->subject, owner);
        fprintf(out, "%s`%s%s%s`", separator, own ? "" : program->classes[owner].name,
                own ? "" : ".", program->attributes[i].name);
        separator = ", ";
    }
}

static void write_family(FILE *out, const struct asl_program *program, size_t first)
{
    const char *family = catalogue_family(&program->properties[first]);
    for (size_t i = 0; i < first; i++)
        if (strcmp(catalogue_family(&program->properties[i]), family) == 0)
            return;
    fprintf(
        out,
        "\n### %s\n\n| Property | Subject | Refines | Meaning | Reads |\n|---|---|---|---|---|\n",
        family);
    for (const struct asl_property *property = program->properties + first;
         property < program->properties + program->property_count; property++) {
        const char *mark = property->observation ? "*" : "";
        if (strcmp(catalogue_family(property), family) != 0)
            continue;
        fprintf(out, "| %s%s%s | %s | %s | %s | ", mark, property->name, mark,
                program->classes[property->subject].name,
                property->refines < 0 ? "" : program->properties[property->refines].name,
                or_empty(property->doc));
        write_reads(out, program, property);
        fputs(" |\n", out);
    }
}

static void write_class(FILE *out, const struct asl_program *program, int index,
                        struct arena *arena)
{
    const struct asl_class *class = &program->classes[index];
    fprintf(out, "\n### %s\n\n%s", class->name, or_empty(class->doc));
    if (class->parent >= 0)
        fprintf(out, " It also has the attributes of %s.", program->classes[class->parent].name);
    if (class->event)
        fprintf(out, " It is an event%s%s.", class->place < 0 ? "" : ", whose place is its ",
                class->place < 0 ? "" : program->classes[class->place].name);
    fputs("\n\n| Attribute | Type | From | Meaning |\n|---|---|---|---|\n", out);
    for (const struct asl_attribute *attribute = program->attributes;
         attribute < program->attributes + program->attribute_count; attribute++)
        if (attribute->owner == index)
            fprintf(out, "| `%s` | %s%s | %s%s%s | %s |\n", attribute->name,
                    attribute->type.set ? "set of " : "",
                    catalogue_type(arena, program, attribute->type),
                    attribute->measurement ? attribute->measurement : "pattern",
                    attribute->argument ? " " : "", or_empty(attribute->argument),
                    or_empty(attribute->doc));
}

void catalogue_write(FILE *out, const struct asl_program *program, struct arena *arena)
{
    fputs("# Catalogue\n\n`sounder properties --markdown` writes this page from the library; `make "
          "docs` renews it.\n\n"
          "## Properties\n\nEach heading is a family. Observations are in italics. *Reads* has the "
          "attributes\nof the condition and the severity.\n",
          out);
    for (size_t i = 0; i < program->property_count; i++)
        write_family(out, program, i);
    fputs("\n## Classes and events\n\nThe [language](language.md#measurements) explains the column "
          "*From*.\n",
          out);
    for (int i = 0; i < (int)program->class_count; i++)
        write_class(out, program, i, arena);
    fputs("\n## Enums\n\n| Enum | Members | Meaning |\n|---|---|---|\n", out);
    for (const struct asl_enum *enumeration = program->enums;
         enumeration < program->enums + program->enum_count; enumeration++) {
        fprintf(out, "| %s | ", enumeration->name);
        for (size_t i = 0; i < enumeration->member_count; i++)
            fprintf(out, "%s%s", i ? ", " : "", enumeration->members[i]);
        fprintf(out, " | %s |\n", or_empty(enumeration->doc));
    }
    fputs(
        "\n## Constants\n\n[`OVERRIDE`](language.md#a-sites-own-rules) changes them. One without a "
        "meaning shares that of the one above.\n\n| Constant | Value | Meaning |\n|---|---|---|\n",
        out);
    for (const struct asl_constant *constant = program->constants;
         constant < program->constants + program->constant_count; constant++)
        fprintf(out, "| `%s` | %s | %s |\n", constant->name, constant->value.source,
                or_empty(constant->doc));
}
