#include "asl/code.h"

#include <string.h>

struct asl_program *asl_program_create(void)
{
    struct asl_program *program = xcalloc(1, sizeof *program);
    program->code = xcalloc(1, sizeof *program->code);
    program->query = (struct asl_query){.subject = -1, .value.entry = -1};
    return program;
}

void asl_program_destroy(struct asl_program *program)
{
    if (!program)
        return;
    VEC_FREE(program->code->routines);
    VEC_FREE(program->code->nodes);
    arena_free(&program->code->arena);
    free(program->code);
    free(program);
}

int asl_find_class(const struct asl_program *program, const char *name)
{
    for (size_t i = 0; i < program->class_count; i++)
        if (!strcmp(program->classes[i].name, name))
            return (int)i;
    return -1;
}

int asl_find_attribute(const struct asl_program *program, int class, const char *name)
{
    for (size_t i = 0; i < program->attribute_count; i++) {
        const struct asl_attribute *attribute = &program->attributes[i];
        if (!strcmp(attribute->name, name) && asl_is_a(program, class, attribute->owner))
            return (int)i;
    }
    return -1;
}

int asl_find_constant(const struct asl_program *program, const char *name)
{
    for (size_t i = 0; i < program->constant_count; i++)
        if (!strcmp(program->constants[i].name, name))
            return (int)i;
    return -1;
}

int asl_find_property(const struct asl_program *program, const char *name)
{
    for (size_t i = 0; i < program->property_count; i++)
        if (!strcmp(program->properties[i].name, name))
            return (int)i;
    return -1;
}

bool asl_is_a(const struct asl_program *program, int class, int ancestor)
{
    for (; class >= 0; class = program->classes[class].parent)
        if (class == ancestor)
            return true;
    return false;
}

bool asl_reads_has(struct asl_reads reads, int attribute)
{
    for (size_t i = 0; i < reads.count; i++)
        if (reads.items[i] == attribute)
            return true;
    return false;
}
