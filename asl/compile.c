/* The stages from files to a program. */
#include "asl/checker.h"
#include "asl/files.h"

/* A pattern's attribute must not hide a declared one, nor be hidden by one. */
static void check_pattern_names(struct checker *c)
{
    const struct asl_program *p = c->program;
    TABLE_EACH (const struct symbol, declared, c->symbols) {
        const struct symbol *added = declared->space >= SPACE_ATTRIBUTE
                                         ? asl_lookup(c, SPACE_PATTERN, declared->name)
                                         : NULL;
        if (!added)
            continue;
        int class = p->attributes[declared->index].owner, place = p->attributes[added->index].owner;
        if (asl_is_a(p, class, place) || asl_is_a(p, place, class))
            ERROR(c, added->token, "%s already has an attribute '%s', declared at %s",
                  p->classes[class].name, added->name, p->attributes[declared->index].origin);
    }
}

static void vet_attributes(struct checker *c, asl_vetting *vet)
{
    TABLE_EACH (const struct symbol, symbol, c->symbols)
        if (symbol->space >= SPACE_ATTRIBUTE && !symbol->broken &&
            vet(c->program, symbol->index, &c->error) < 0)
            ERROR(c, symbol->token, "%s", c->error.text);
}

static void keep_sources(struct asl_program *program, const struct files *files)
{
    struct arena *arena = &program->code->arena;
    program->sources = arena_alloc(arena, files->ordered.count * sizeof *program->sources);
    VEC_EACH (file, files->ordered)
        program->sources[program->source_count++] = (struct asl_source){
            arena_strdup(arena, (*file)->name), arena_strdup(arena, (*file)->text),
            (size_t)(*file)->size, (*file)->origin};
}

static struct asl_program *check(struct files *files, asl_vetting *vet)
{
    struct messages *messages = &files->messages;
    struct checker c = {.program = asl_program_create(),
                        .syntax = &files->syntax,
                        .messages = messages,
                        .arena = &files->syntax.arena};
    asl_declare_all(&c);
    for (size_t i = 0; i < files->syntax.declarations.count && !messages->stopped; i++)
        asl_define(&c, &c.definitions[i], NULL);
    check_pattern_names(&c);
    if (vet && !messages->stopped)
        vet_attributes(&c, vet);
    if (!messages->list.count)
        asl_run_tests(&c);
    table_free(&c.symbols);
    table_free(&c.tests);
    if (messages->list.count) {
        asl_program_destroy(c.program);
        return NULL;
    }
    asl_find_reads(c.program);
    keep_sources(c.program, files);
    return c.program;
}

struct asl_program *asl_build(const struct asl_request *request, char **messages, bool *unreadable)
{
    struct files files = {0};
    asl_gather(&files, request);
    struct asl_program *program = files.unreadable ? NULL : check(&files, request->vet);
    *messages = asl_take_messages(&files.messages);
    if (unreadable)
        *unreadable = files.unreadable;
    asl_free_files(&files);
    return program;
}
