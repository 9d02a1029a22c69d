/* The stages from files to a program. */
#include "asl/checker.h"

#include "base/embed.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

EMBED(asl_library_model, "asl/library/model.asl");
EMBED(asl_library_search, "asl/library/search.asl");
EMBED(asl_library_waits, "asl/library/waits.asl");
EMBED(asl_library_mpi, "asl/library/mpi.asl");
EMBED(asl_library_one_sided, "asl/library/one_sided.asl");
EMBED(asl_library_io, "asl/library/io.asl");
EMBED(asl_library_threads, "asl/library/threads.asl");
EMBED(asl_library_node, "asl/library/node.asl");
EMBED(asl_library_placement, "asl/library/placement.asl");
EMBED(asl_library_memory, "asl/library/memory.asl");
EMBED(asl_library_calls, "asl/library/calls.asl");
EMBED(asl_library_counters, "asl/library/counters.asl");
EMBED(asl_library_efficiency, "asl/library/efficiency.asl");

static const struct {
    const char *name, *text;
} library[] = {
    {"library/model.asl", asl_library_model},
    {"library/search.asl", asl_library_search},
    {"library/waits.asl", asl_library_waits},
    {"library/mpi.asl", asl_library_mpi},
    {"library/one_sided.asl", asl_library_one_sided},
    {"library/io.asl", asl_library_io},
    {"library/threads.asl", asl_library_threads},
    {"library/node.asl", asl_library_node},
    {"library/placement.asl", asl_library_placement},
    {"library/memory.asl", asl_library_memory},
    {"library/calls.asl", asl_library_calls},
    {"library/counters.asl", asl_library_counters},
    {"library/efficiency.asl", asl_library_efficiency},
};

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

static struct asl_program *check(struct syntax *syntax, struct messages *messages)
{
    struct checker c = {.program = asl_program_create(),
                        .syntax = syntax,
                        .messages = messages,
                        .arena = &syntax->arena};
    asl_declare_all(&c);
    for (size_t i = 0; i < syntax->declarations.count && !messages->stopped; i++)
        asl_define(&c, &c.definitions[i], NULL);
    check_pattern_names(&c);
    table_free(&c.symbols);
    if (messages->list.count) {
        asl_program_destroy(c.program);
        return NULL;
    }
    asl_find_reads(c.program);
    return c.program;
}

/* A file that is named twice, or is a copy of a library file, counts once. */
static bool is_repeat(const struct file *files, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (!strcmp(files[i].text, files[index].text))
            return true;
    return false;
}

static struct asl_program *compile(const struct asl_source *sources, size_t count, char **text,
                                   bool *unreadable)
{
    struct messages messages = {0};
    struct syntax syntax = {0};
    struct file *files = xcalloc(count, sizeof *files);
    *unreadable = false;
    for (size_t i = 0; i < count; i++) {
        files[i].index = (int)i;
        *unreadable |= asl_open_file(&files[i], &sources[i], &messages) < 0;
    }
    for (size_t i = 0; i < count && !*unreadable; i++)
        if (!is_repeat(files, i))
            asl_parse(&syntax, &files[i], &messages);
    struct asl_program *program = check(&syntax, &messages);
    *text = asl_take_messages(&messages);
    asl_free_syntax(&syntax);
    for (size_t i = 0; i < count; i++)
        asl_close_file(&files[i]);
    free(files);
    return program;
}

struct asl_program *asl_compile(const struct asl_source *sources, size_t count, char **messages)
{
    bool unreadable;
    return compile(sources, count, messages, &unreadable);
}

/* Reads at most one byte past the limit, which is enough to refuse the file. */
static struct asl_source read_source(const char *path, struct arena *arena, char **messages)
{
    struct asl_source source = {.name = path};
    char *buffer = xrealloc(NULL, ASL_MAX_FILE_SIZE + 1);
    FILE *stream = fopen(path, "rbe");
    if (stream)
        source.size = fread(buffer, 1, ASL_MAX_FILE_SIZE + 1, stream);
    if (!stream || ferror(stream))
        xappend(messages, "%s: cannot be read: %s\n", path, strerror(errno));
    if (stream)
        fclose(stream);
    source.text = arena_copy(arena, buffer, source.size);
    free(buffer);
    return source;
}

struct asl_program *asl_load(const char *const *paths, size_t count, char **messages,
                             bool *unreadable)
{
    struct arena arena = {0};
    size_t total = COUNT_OF(library) + count;
    struct asl_source *sources = arena_alloc(&arena, total * sizeof *sources);
    *messages = NULL;
    for (size_t i = 0; i < COUNT_OF(library); i++)
        sources[i] = (struct asl_source){library[i].name, library[i].text, strlen(library[i].text)};
    for (size_t i = 0; i < count; i++)
        sources[COUNT_OF(library) + i] = read_source(paths[i], &arena, messages);
    bool failed = *messages != NULL;
    struct asl_program *program = failed ? NULL : compile(sources, total, messages, &failed);
    if (unreadable)
        *unreadable = failed;
    arena_free(&arena);
    return program;
}
