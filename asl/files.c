#include "asl/files.h"

#include "base/embed.h"
#include "base/hash.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_FILES = 200 };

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
EMBED(asl_library_loops, "asl/library/loops.asl");
EMBED(asl_library_counters, "asl/library/counters.asl");
EMBED(asl_library_efficiency, "asl/library/efficiency.asl");
EMBED(asl_library_verdict, "asl/library/verdict.asl");
EMBED(asl_library_nodes, "asl/library/nodes.asl");
EMBED(asl_library_jobs, "asl/library/jobs.asl");
EMBED(asl_library_history, "asl/library/history.asl");
EMBED(asl_library_scaling, "asl/library/scaling.asl");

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
    {"library/loops.asl", asl_library_loops},
    {"library/counters.asl", asl_library_counters},
    {"library/efficiency.asl", asl_library_efficiency},
    {"library/verdict.asl", asl_library_verdict},
    {"library/nodes.asl", asl_library_nodes},
    {"library/jobs.asl", asl_library_jobs},
    {"library/history.asl", asl_library_history},
    {"library/scaling.asl", asl_library_scaling},
};

/* A file that is named twice, or is a copy of a library file, counts once. Returns the file that
 * counts, or NULL if the source is no text. */
static struct file *open_once(struct files *files, const struct asl_source *source, bool *fresh)
{
    struct file *file = arena_alloc(&files->syntax.arena, sizeof *file);
    *file = (struct file){.index = (int)files->opened.count, .origin = source->origin};
    *fresh = asl_open_file(file, source, &files->messages) == 0;
    files->unreadable |= !*fresh;
    for (size_t i = 0; *fresh && i < files->opened.count; i++) {
        if (!strcmp(files->opened.items[i]->text, file->text)) {
            asl_close_file(file);
            *fresh = false;
            return files->opened.items[i];
        }
    }
    if (!*fresh) {
        asl_close_file(file);
        return NULL;
    }
    VEC_PUSH(files->opened, file);
    return file;
}

static void finish(struct files *files, struct file *file)
{
    file->precedence = (int)files->ordered.count;
    VEC_PUSH(files->ordered, file);
}

static void add_source(struct files *files, const struct asl_source *source, bool tested,
                       bool query)
{
    bool fresh;
    struct file *file = open_once(files, source, &fresh);
    if (!fresh)
        return;
    file->tested = tested;
    file->query = query;
    asl_parse(&files->syntax, file, &files->messages);
    if (!query)
        finish(files, file);
}

/* Reads at most one byte past the limit, which is enough to refuse the file. Returns an errno. */
static int read_source(struct asl_source *source, struct arena *arena)
{
    FILE *stream = fopen(source->name, "rbe");
    if (!stream)
        return errno;
    char *buffer = xrealloc(NULL, ASL_MAX_FILE_SIZE + 1);
    source->size = fread(buffer, 1, ASL_MAX_FILE_SIZE + 1, stream);
    int number = ferror(stream) ? errno : 0;
    fclose(stream);
    source->text = arena_copy(arena, buffer, source->size);
    free(buffer);
    return number;
}

static const char *beside(const char *importer, const char *name, struct arena *arena)
{
    const char *slash = strrchr(importer, '/');
    return slash && *name != '/'
               ? arena_printf(arena, "%.*s/%s", (int)(slash - importer), importer, name)
               : name;
}

static void add_path(struct files *files, const char *path, const struct token *import,
                     bool tested);

/* Once for each folder that the file is met in, since each copy has its own neighbours. */
static void follow_imports(struct files *files, struct file *file, const char *path, bool tested)
{
    struct syntax *syntax = &files->syntax;
    struct stat folder;
    uint64_t key = hash_add(0, (uint64_t)file->index);
    if (stat(beside(path, ".", &syntax->arena), &folder) == 0)
        key = hash_add(hash_add(key, folder.st_dev), folder.st_ino);
    if (table_get(&files->followed, key))
        return;
    table_put(&files->followed, key, file);
    for (size_t i = 0, end = syntax->declarations.count; i < end; i++) {
        const struct token *name = syntax->declarations.items[i].name;
        if (syntax->declarations.items[i].kind == DECLARE_IMPORT && name->file == file)
            add_path(files, beside(path, name->text, &syntax->arena), name, tested);
    }
}

/* `import` names it, unless the user has. */
static void add_path(struct files *files, const char *path, const struct token *import, bool tested)
{
    struct syntax *syntax = &files->syntax;
    struct asl_source source = {.name = path};
    int number = files->opened.count < MOST_FILES ? read_source(&source, &syntax->arena) : EMFILE;
    const char *reason =
        files->opened.count < MOST_FILES
            ? strerror(number)
            : arena_printf(&syntax->arena, "a program may have at most %d files", MOST_FILES);
    if (number && import)
        asl_report(&files->messages, import, "%s cannot be read: %s", path, reason);
    else if (number)
        asl_report_file(&files->messages, (int)files->opened.count,
                        xprintf("%s: cannot be read: %s\n", path, reason));
    files->unreadable |= number && !import;
    bool fresh = false;
    struct file *file = number ? NULL : open_once(files, &source, &fresh);
    if (!file)
        return;
    file->tested |= tested;
    if (fresh)
        asl_parse(syntax, file, &files->messages);
    follow_imports(files, file, path, tested);
    if (fresh)
        finish(files, file);
}

void asl_gather(struct files *files, const struct asl_request *request)
{
    for (size_t i = 0; i < COUNT_OF(library) && !request->bare; i++)
        add_source(files,
                   &(struct asl_source){library[i].name, library[i].text, strlen(library[i].text),
                                        ASL_LIBRARY},
                   false, false);
    for (size_t i = 0; i < request->source_count; i++)
        add_source(files, &request->sources[i], request->tests, false);
    for (size_t i = 0; i < request->path_count; i++)
        add_path(files, request->paths[i], NULL, request->tests);
    if (request->query.text)
        add_source(files, &request->query, false, true);
}

void asl_free_files(struct files *files)
{
    VEC_EACH (file, files->opened)
        asl_close_file(*file);
    VEC_FREE(files->opened);
    VEC_FREE(files->ordered);
    table_free(&files->followed);
    asl_free_syntax(&files->syntax);
}
