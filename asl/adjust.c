/* What one file changes in others: OVERRIDE and DISABLE. */
#include "asl/checker.h"

static void override(struct checker *c, struct definition *d)
{
    const struct token *name = d->syntax->name;
    const struct symbol *symbol = asl_lookup(c, SPACE_VALUE, name->text);
    if (!symbol) {
        struct suggestion suggestion = {.wrong = name->text};
        asl_consider_space(c, &suggestion, SPACE_VALUE);
        asl_report_unknown(c, name, "unknown constant", &suggestion);
        return;
    }
    struct definition *constant = symbol->definition;
    const struct token *rival = constant->override ? constant->override->syntax->name : NULL;
    if (constant->syntax->kind != DECLARE_CONST) {
        ERROR(c, name, "'%s' is not a constant", name->text);
        return;
    }
    d->parent = constant;
    if (rival && rival->file == name->file)
        ERROR(c, name, "'%s' is already overridden at %s", name->text, asl_origin(rival, c->arena));
    else if (!rival || rival->file->precedence < name->file->precedence)
        constant->override = d;
}

static void disable(struct checker *c, const struct token *name)
{
    const struct symbol *symbol = asl_lookup(c, SPACE_PROPERTY, name->text);
    if (symbol) {
        c->program->properties[symbol->definition->index].disabled = true;
        return;
    }
    struct suggestion suggestion = {.wrong = name->text};
    asl_consider_space(c, &suggestion, SPACE_PROPERTY);
    asl_report_unknown(c, name, "unknown property", &suggestion);
}

void asl_adjust(struct checker *c, struct definition *d)
{
    if (d->syntax->kind == DECLARE_OVERRIDE)
        override(c, d);
    if (d->syntax->kind == DECLARE_DISABLING)
        for (const struct item *item = d->syntax->items.first; item; item = item->next)
            disable(c, item->name);
}
