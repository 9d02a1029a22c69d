#include "strategies/tuning/builds.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_KEPT_BYTES (INT64_C(2) << 30)
enum { LONGEST_SCRIPT = 1 << 18 };

struct build {
    const char *failure;
    bool examined;
    const char *folder; /* with the copies; NULL if there are none */
    word_list copies;
    struct table others; /* the files that its trial read beside those */
};

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) &&
            !(isalnum((unsigned char)at[length]) || at[length] == '_'))
            return true;
    return false;
}

static bool file_has_word(const char *path, const char *word)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char *text = xcalloc(LONGEST_SCRIPT + 1, 1);
    bool found = fread(text, 1, LONGEST_SCRIPT, file) && has_word(text, word);
    fclose(file);
    free(text);
    return found;
}

/* It does if the command, a file that the command names or its Makefile has the name, or if
 * compilers and make know it. The variables of runtimes count only in the command itself. */
bool builds_may_read(const char *build, const char *name)
{
    static const char *const of_runtimes[] = {"OMP_",  "GOMP_",     "KMP_",    "OMPI_MCA_",
                                              "PRTE_", "UCX_",      "MALLOC_", "GLIBC_",
                                              "MPIR_", "I_MPI_PIN", "MKL_",    "OPENBLAS_"};
    if (has_word(build, name))
        return true;
    for (size_t i = 0; i < COUNT_OF(of_runtimes); i++)
        if (strncmp(name, of_runtimes[i], strlen(of_runtimes[i])) == 0)
            return false;
    static const char *const of_tools[] = {"CC",    "CXX",          "FC",     "F77", "F90",
                                           "CPATH", "LIBRARY_PATH", "LDLIBS", "PATH"};
    bool found = strstr(name, "FLAGS") ||
                 (has_word(build, "make") &&
                  (file_has_word("Makefile", name) || file_has_word("makefile", name)));
    for (size_t i = 0; i < COUNT_OF(of_tools); i++)
        found |= strcmp(name, of_tools[i]) == 0 ||
                 (strncmp(name, "OMPI_", 5) == 0 && strcmp(name + 5, of_tools[i]) == 0);
    char *copy = xstrdup(build);
    for (char *rest = copy, *word; !found && (word = strsep(&rest, " \t\n;&|()'\""));) {
        char *makefile = xprintf("%s/Makefile", word);
        found = file_has_word(word, name) || file_has_word(makefile, name);
        free(makefile);
    }
    free(copy);
    return found;
}

static uint64_t key_of(const struct space *space, struct setting setting)
{
    for (size_t i = 0; i < space->parameters.count; i++)
        if (!space->parameters.items[i].in_build)
            setting.at[i] = 0;
    return setting_key(&setting);
}

/* The copies get the present time, so that make does not take them for out of date. */
static bool copy(struct builds *builds, const word_list *paths, const char *from, const char *to)
{
    const char *const start[] = {"cp", "--parents", "--remove-destination", "-t", to, "--"};
    word_list words = {0};
    for (size_t i = 0; i < COUNT_OF(start) + paths->count; i++)
        VEC_PUSH(words, i < COUNT_OF(start) ? start[i] : paths->items[i - COUNT_OF(start)]);
    VEC_PUSH(words, NULL);
    struct kept_end end =
        workshop_run(builds->workshop, (struct kept_command){.words = words.items, .folder = from});
    VEC_FREE(words);
    return !end.status && !end.timed_out;
}

/* Notes what has changed since `before`, and returns whether a product is among it. */
static bool note_changes(struct builds *builds, const struct survey *before)
{
    bool produced = false;
    survey_free(&builds->built);
    builds->built = survey_take(".", builds->workshop->ignored.items);
    TABLE_EACH (struct survey_file, file, builds->built.files) {
        if (survey_stamp(before, file->key) == file->stamp)
            continue;
        produced |= file->executable || table_get(&builds->products, file->key);
        table_put(&builds->changed, file->key, builds);
        TABLE_EACH (struct build, other, builds->known)
            if (table_get(&other->others, file->key))
                other->folder = NULL;
    }
    return produced;
}

/* make does not notice other flags. If it finds nothing to do, it must build all from then on. */
static const char *make(struct builds *builds, const char *script, const char *const *variables,
                        struct arena *arena)
{
    for (;;) {
        struct survey before = survey_take(".", builds->workshop->ignored.items);
        usleep(SURVEY_TICK_US);
        const char *failure = workshop_script(
            builds->workshop, "build",
            arena_printf(arena, "%s%s",
                         builds->force_make ? "export MAKEFLAGS=\"-B $MAKEFLAGS\"; " : "", script),
            (struct kept_command){.variables = variables}, arena);
        bool produced = note_changes(builds, &before);
        survey_free(&before);
        if (failure || produced || builds->force_make || !has_word(script, "make"))
            return failure;
        builds->force_make = true;
    }
}

static const char *with_hint(const struct space *space, const struct setting *setting,
                             const char *failure, struct arena *arena)
{
    for (size_t i = 0; i < space->parameters.count; i++) {
        const struct value *value = space_chosen(space, setting, i);
        const char *name = space->parameters.items[i].name;
        if (value->text && !value->words && strstr(value->text, " -") &&
            placeholder_occurs(space->build, name))
            return arena_printf(
                arena, "%s (the value of %s is one word; write several as a list, as in [-O3, -g])",
                failure, name);
    }
    return arena_strdup(arena, failure);
}

const char *builds_provide(struct builds *builds, const struct setting *setting,
                           const char *const *variables, struct arena *arena)
{
    const struct space *space = builds->space;
    if (!space->build)
        return NULL;
    struct build *build = table_ensure(&builds->known, key_of(space, *setting), sizeof *build);
    if (build->failure || build == builds->current)
        return build->failure;
    builds->current = NULL;
    char *here = get_current_dir_name();
    bool restored = build->folder && here && copy(builds, &build->copies, build->folder, here);
    free(here);
    const char *failure =
        restored ? NULL
                 : make(builds, placeholders_in_script(space, setting, space->build, arena),
                        variables, arena);
    if (failure)
        return build->failure = with_hint(space, setting, failure, &builds->arena);
    build->examined = restored;
    builds->current = build;
    return NULL;
}

bool builds_wants_reads(const struct builds *builds)
{
    return builds->current && !builds->current->examined && !builds->space->always_build;
}

void builds_keep(struct builds *builds, const struct watcher *watcher)
{
    struct build *build = builds->current;
    struct survey now = survey_take(".", builds->workshop->ignored.items);
    bool used = false, intact = !watcher->lossy && !now.partial;
    int64_t bytes = 0;
    build->examined = true;
    build->copies.count = 0;
    table_free(&build->others);
    TABLE_EACH (struct survey_file, file, builds->built.files) {
        bool read = watcher_read(watcher, file->key);
        if (table_get(&builds->changed, file->key) &&
            (read || file->executable || table_get(&builds->products, file->key))) {
            VEC_PUSH(build->copies, arena_strdup(&builds->arena, file->path));
            table_put(&builds->products, file->key, builds);
            intact &= survey_stamp(&now, file->key) == file->stamp;
            used |= read;
            bytes += file->size;
        } else if (read) {
            table_put(&build->others, file->key, builds);
        }
    }
    survey_free(&now);
    char *folder = arena_printf(&builds->arena, "%s/build-XXXXXX", builds->workshop->scratch);
    bool kept = used && intact && builds->kept_bytes + bytes <= MOST_KEPT_BYTES &&
                mkdtemp(folder) && copy(builds, &build->copies, NULL, folder);
    build->folder = kept ? folder : NULL;
    builds->kept_bytes += kept ? bytes : 0;
}

void builds_free(struct builds *builds)
{
    TABLE_EACH (struct build, build, builds->known) {
        VEC_FREE(build->copies);
        table_free(&build->others);
    }
    table_free_values(&builds->known);
    table_free(&builds->changed);
    table_free(&builds->products);
    survey_free(&builds->built);
    arena_free(&builds->arena);
}
