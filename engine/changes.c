#include "engine/changes.h"

#include "base/hash.h"
#include "base/shell.h"

#include <stddef.h>

enum { MOST_NAMED = 8, BUILD_DIGITS = 10 };

static void compare(struct db_comparison *comparison, const char *what, const char *before,
                    const char *after)
{
    struct arena *arena = &comparison->arena;
    if (before && after && strcmp(before, after) != 0)
        VEC_PUSH(comparison->changes,
                 (struct db_change){arena_strdup(arena, what), arena_strdup(arena, before),
                                    arena_strdup(arena, after)});
}

static int compare_texts(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* The different values that the nodes have of the text at that offset; NULL if none has one. */
static const char *among_nodes(const struct model *model, size_t offset, struct arena *arena)
{
    VEC(const char *) texts = {0};
    VEC_EACH (step, model->steps) {
        TABLE_EACH (const char, node, (*step)->nodes) {
            const char *text = *(const char *const *)(node + offset);
            if (text && *text)
                VEC_PUSH(texts, text);
        }
    }
    VEC_SORT(texts, compare_texts);
    char *list = NULL;
    size_t count = 0;
    uint64_t rest = 0;
    for (size_t i = 0; i < texts.count; i++) {
        if (i && strcmp(texts.items[i], texts.items[i - 1]) == 0)
            continue;
        if (count++ < MOST_NAMED)
            xappend(&list, "%s%s", list ? ", " : "", texts.items[i]);
        else
            rest = hash_text(rest, texts.items[i]);
    }
    if (count > MOST_NAMED)
        xappend(&list, " and %zu more (set %04x)", count - MOST_NAMED, (unsigned)(rest & 0xffff));
    const char *kept = arena_strdup(arena, list);
    free(list);
    VEC_FREE(texts);
    return kept;
}

/* libmpi.so.40 and libmpi.so.80 are one library. */
static const char *stem_of(const char *path, struct arena *arena)
{
    const char *name = basename(path), *suffix = strstr(name, ".so");
    return arena_printf(arena, "%.*s", (int)(suffix ? suffix - name : (ptrdiff_t)strlen(name)),
                        name);
}

struct binary_pair {
    const char *stem;
    const struct binary *sides[2];
    bool twice; /* a run has several of that name */
};

static void pair_binaries(struct table *pairs, const struct model *model, int side,
                          struct arena *arena)
{
    TABLE_EACH (const struct known_object, object, model->evidence->objects) {
        const char *stem = stem_of(object->binary.path, arena);
        struct binary_pair *pair = table_ensure(pairs, hash_text(0, stem), sizeof *pair);
        pair->twice |= pair->sides[side] != NULL;
        pair->stem = stem;
        pair->sides[side] = &object->binary;
    }
}

static const char *binary_text(const struct binary *binary, bool with_path, struct arena *arena)
{
    const char *build = binary->build_id
                            ? arena_printf(arena, "build %.*s", BUILD_DIGITS, binary->build_id)
                            : "no build id";
    return with_path ? arena_printf(arena, "%s (%s)", binary->path, build) : build;
}

static bool is_program(const struct model *model, const char *path)
{
    TABLE_EACH (const struct process, process, model->evidence->processes)
        if (process->facts.program && strcmp(process->facts.program, path) == 0)
            return true;
    return false;
}

/* One that only one run has may belong to a process that the other has not sampled. */
static void compare_binaries(struct db_comparison *comparison, const struct model *before,
                             const struct model *after)
{
    struct arena *arena = &comparison->arena;
    struct table pairs = {0};
    pair_binaries(&pairs, before, 0, arena);
    pair_binaries(&pairs, after, 1, arena);
    TABLE_EACH (const struct binary_pair, pair, pairs) {
        if (!pair->sides[0] || !pair->sides[1] || pair->twice || *pair->stem == '[' ||
            strncmp(pair->stem, "libsounder-", strlen("libsounder-")) == 0)
            continue;
        bool moved = strcmp(pair->sides[0]->path, pair->sides[1]->path) != 0;
        compare(comparison,
                arena_printf(arena, "%s %s",
                             is_program(after, pair->sides[1]->path) ? "binary" : "library",
                             pair->stem),
                binary_text(pair->sides[0], moved, arena),
                binary_text(pair->sides[1], moved, arena));
    }
    table_free_values(&pairs);
}

void changes_find(struct db_comparison *comparison, const struct model *before,
                  const struct model *after)
{
    static const struct {
        const char *what;
        size_t offset;
    } facts[] = {{"kernel", offsetof(struct node, machine.kernel)},
                 {"processor", offsetof(struct node, machine.processor)},
                 {"nodes", offsetof(struct node, host)}};
    struct arena *arena = &comparison->arena;
    compare(comparison, "command", shell_command(arena, comparison->before->run.command),
            shell_command(arena, comparison->after->run.command));
    compare_binaries(comparison, before, after);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        compare(comparison, facts[i].what, among_nodes(before, facts[i].offset, arena),
                among_nodes(after, facts[i].offset, arena));
}
