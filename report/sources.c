#include "report/sources.h"

#include "base/hash.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 32 << 20, LONGEST_LINE = 400, TAB = 8 };

static const char *without_tabs(const char *line, struct arena *arena)
{
    char wide[LONGEST_LINE + TAB + 1];
    size_t size = 0;
    for (const char *c = line;
         *c && !strchr("\r\n", *c) &&
         (size < LONGEST_LINE || ((*c & 0xc0) == 0x80 && size < sizeof wide - 1));
         c++) {
        size_t width = *c == '\t' ? TAB - size % TAB : 1;
        memset(wide + size, *c == '\t' ? ' ' : *c, width);
        size += width;
    }
    return arena_printf(arena, "%.*s", (int)size, wide);
}

const struct source *sources_read(struct sources *sources, const char *path)
{
    uint64_t key = hash_text(0, path);
    bool known = table_get(&sources->files, key);
    struct source *source = table_ensure(&sources->files, key, sizeof *source);
    struct stat status;
    if (known || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size > LARGEST_FILE)
        return source;
    source->changed = (double)status.st_mtime;
    FILE *file = fopen(path, "re");
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;)
        VEC_PUSH(source->lines, without_tabs(line, &sources->arena));
    free(line);
    if (file)
        fclose(file);
    return source;
}

void sources_free(struct sources *sources)
{
    TABLE_EACH (struct source, source, sources->files)
        VEC_FREE(source->lines);
    table_free_values(&sources->files);
    arena_free(&sources->arena);
}

static int without_slashes(const char *text, size_t size)
{
    while (size && text[size - 1] == '/')
        size--;
    return (int)size;
}

static const char *mapped(struct db_snapshot *snapshot, const char *path, const char *const *maps,
                          size_t count)
{
    for (size_t i = 0; path && i < count; i++) {
        const char *to = strchr(maps[i], '=') + 1;
        int size = without_slashes(maps[i], (size_t)(to - 1 - maps[i]));
        if (size == 1 && *maps[i] == '.' && *path != '/') /* a path may lack its "./" */
            return arena_printf(&snapshot->arena, "%.*s/%s", without_slashes(to, strlen(to)), to,
                                path + (strncmp(path, "./", 2) == 0 ? 2 : 0));
        if (strncmp(path, maps[i], (size_t)size) == 0 && (path[size] == '/' || !path[size]))
            return arena_printf(&snapshot->arena, "%.*s%s", without_slashes(to, strlen(to)), to,
                                path + size);
    }
    return path;
}

void sources_map(struct db_snapshot *snapshot, const char *const *maps, size_t count)
{
    struct sources sources = {0};
    VEC_EACH (place, snapshot->places)
        place->path = mapped(snapshot, place->path, maps, count);
    VEC_EACH (study, snapshot->studies) {
        VEC_EACH (code, study->code) {
            const char *path = mapped(snapshot, code->path, maps, count);
            const struct source *source = path != code->path ? sources_read(&sources, path) : NULL;
            const char *line = source && (size_t)code->line - 1 < source->lines.count
                                   ? source->lines.items[code->line - 1]
                                   : NULL;
            code->source =
                line ? arena_strdup(&snapshot->arena, line + strspn(line, " ")) : code->source;
        }
    }
    sources_free(&sources);
}
