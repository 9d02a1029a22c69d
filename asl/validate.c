/* What must hold of a decoded program's declarations before anyone follows their indices. */
#include "asl/code.h"

static bool none_or_in_range(int index, size_t count)
{
    return index == -1 || asl_in_range(index, count);
}

static bool valid_exponent(int exponent)
{
    return exponent >= -ASL_MAX_EXPONENT && exponent <= ASL_MAX_EXPONENT;
}

bool asl_valid_type(const struct asl_program *program, struct asl_type type)
{
    if (!valid_exponent(type.time) || !valid_exponent(type.bytes))
        return false;
    if (type.kind == ASL_ENUM)
        return asl_in_range(type.index, program->enum_count);
    if (type.kind == ASL_OBJECT)
        return asl_in_range(type.index, program->class_count);
    return type.kind == ASL_NUMBER || type.kind == ASL_BOOL || type.kind == ASL_TEXT;
}

static bool is_class(const struct asl_program *program, int class, bool event)
{
    return asl_in_range(class, program->class_count) && program->classes[class].event == event;
}

static bool valid_class(const struct asl_program *program, const struct asl_class *class)
{
    if (class->place != -1 && !is_class(program, class->place, false))
        return false;
    for (int ancestors = 0; class->parent != -1; ancestors++) {
        if (ancestors == ASL_MAX_ANCESTORS || !is_class(program, class->parent, class->event))
            return false;
        class = &program->classes[class->parent];
    }
    return true;
}

static bool valid_attribute(const struct asl_program *program,
                            const struct asl_attribute *attribute)
{
    return asl_in_range(attribute->owner, program->class_count) &&
           asl_valid_type(program, attribute->type) &&
           (attribute->measurement ? attribute->pattern == -1
                                   : asl_in_range(attribute->pattern, program->pattern_count));
}

bool asl_valid_declarations(const struct asl_program *program)
{
    bool valid = true;
    for (size_t i = 0; i < program->class_count; i++)
        valid &= valid_class(program, &program->classes[i]);
    for (size_t i = 0; i < program->attribute_count; i++)
        valid &= valid_attribute(program, &program->attributes[i]);
    for (size_t i = 0; i < program->global_count; i++)
        valid &= is_class(program, program->globals[i].type, false);
    for (size_t i = 0; i < program->pattern_count; i++) {
        const struct asl_pattern *pattern = &program->patterns[i];
        valid &= is_class(program, pattern->subject, true) &&
                 asl_in_range(pattern->attribute, program->attribute_count) &&
                 none_or_in_range(pattern->cause_attribute, program->attribute_count);
    }
    for (size_t i = 0; i < program->property_count; i++)
        valid &= is_class(program, program->properties[i].subject, false) &&
                 none_or_in_range(program->properties[i].refines, i);
    for (size_t i = 0; i < program->figure_count; i++)
        valid &= is_class(program, program->figures[i].subject, false);
    return valid;
}

static bool valid_reads(const struct asl_program *program, struct asl_reads reads)
{
    for (size_t i = 0; i < reads.count; i++)
        if (!asl_in_range(reads.items[i], program->attribute_count) ||
            (i > 0 && reads.items[i] <= reads.items[i - 1]))
            return false;
    return true;
}

/* Whether the clause is left out, or takes the subject (-1 for none) and gives the result. */
static bool valid_clause(const struct asl_program *program, const struct asl_clause *clause,
                         int subject, struct asl_type result)
{
    if (clause->entry == -1)
        return clause->reads.count == 0;
    if (!asl_in_range(clause->entry, program->code->nodes.count) || !clause->source ||
        !asl_valid_type(program, clause->type) || !valid_reads(program, clause->reads))
        return false;
    const struct asl_node *node = program->code->nodes.items[clause->entry];
    const struct asl_routine *routine = node->routine;
    return asl_stored_as(program, node->type, clause->type) &&
           asl_stored_as(program, clause->type, result) &&
           routine->parameter_count == (subject >= 0) &&
           (subject < 0 ||
            asl_stored_as(program, asl_object_type(subject), routine->variables[0].type));
}

static bool gives_placed_event(const struct asl_program *program, const struct asl_clause *clause,
                               int subject)
{
    return clause->entry >= 0 && is_class(program, clause->type.index, true) &&
           program->classes[clause->type.index].place >= 0 &&
           valid_clause(program, clause, subject, asl_object_type(clause->type.index));
}

static bool valid_pattern(const struct asl_program *program, const struct asl_pattern *pattern)
{
    const struct asl_type scalar = asl_plain_type(ASL_NUMBER);
    int subject = pattern->subject;
    return gives_placed_event(program, &pattern->at, subject) &&
           valid_clause(program, &pattern->condition, subject, scalar) &&
           valid_clause(program, &pattern->value, subject, scalar) &&
           (pattern->cause_attribute >= 0
                ? gives_placed_event(program, &pattern->cause, subject)
                : pattern->cause.entry == -1 && pattern->cause.reads.count == 0);
}

static bool valid_property(const struct asl_program *program, const struct asl_property *property,
                           struct asl_type ranks, struct asl_type cause)
{
    const struct asl_type scalar = asl_plain_type(ASL_NUMBER);
    int subject = property->subject;
    return valid_clause(program, &property->condition, subject, scalar) &&
           valid_clause(program, &property->confidence, subject, scalar) &&
           valid_clause(program, &property->severity, subject, scalar) &&
           valid_clause(program, &property->superseded, subject, scalar) &&
           valid_clause(program, &property->ranks, subject, ranks) &&
           valid_clause(program, &property->place, subject,
                        asl_object_type(asl_find_class(program, ASL_PLACE_CLASS))) &&
           valid_clause(program, &property->cause, subject, cause) &&
           valid_clause(program, &property->tune, subject, asl_plain_type(ASL_TEXT)) &&
           valid_clause(program, &property->advice, subject, asl_plain_type(ASL_TEXT));
}

static bool valid_figure(const struct asl_program *program, const struct asl_figure *figure)
{
    const struct asl_type scalar = asl_plain_type(ASL_NUMBER), text = asl_plain_type(ASL_TEXT);
    int subject = figure->subject;
    return valid_clause(program, &figure->condition, subject, scalar) &&
           valid_clause(program, &figure->value, subject, scalar) &&
           valid_clause(program, &figure->share, subject, scalar) &&
           valid_clause(program, &figure->title, subject, text) &&
           valid_clause(program, &figure->group, subject, text) &&
           valid_clause(program, &figure->advice, subject, text) &&
           valid_clause(program, &figure->superseded, subject, scalar);
}

bool asl_valid_clauses(const struct asl_program *program)
{
    struct asl_type ranks = asl_set_type(asl_object_type(asl_find_class(program, ASL_RANK_CLASS)));
    struct asl_type cause = asl_object_type(asl_find_class(program, ASL_CAUSE_CLASS));
    bool valid = true;
    for (size_t i = 0; i < program->constant_count; i++) {
        const struct asl_clause *value = &program->constants[i].value;
        valid &= valid_clause(program, value, -1, value->type);
    }
    for (size_t i = 0; i < program->pattern_count; i++)
        valid &= valid_pattern(program, &program->patterns[i]);
    for (size_t i = 0; i < program->property_count; i++)
        valid &= valid_property(program, &program->properties[i], ranks, cause);
    for (size_t i = 0; i < program->figure_count; i++)
        valid &= valid_figure(program, &program->figures[i]);
    return valid;
}
