#include "strategies/tuning/builds.h"

#include "base/tree.h"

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
    struct product_copies copies;
    const char *layer; /* NULL if it is not kept */
    bool too_large;    /* to be kept beyond the next build */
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

static bool has_written_program(const struct view *view, struct arena *arena)
{
    written_list written = view_written(view, arena);
    bool found = false;
    VEC_EACH (file, written)
        found |= access(file->content, X_OK) == 0;
    VEC_FREE(written);
    return found;
}

const char *builds_script(const struct space *space, const struct setting *setting, bool forced,
                          struct arena *arena)
{
    const char *script = placeholders_in_script(space, setting, space->build, arena);
    return forced && has_word(script, "make")
               ? arena_printf(arena, "export MAKEFLAGS=\"-B $MAKEFLAGS\"; %s", script)
               : script;
}

/* make does not notice other flags. If it finds nothing to do, it must build all from then on. */
static const char *make(struct builds *builds, const struct setting *setting,
                        const char *const *variables, struct arena *arena)
{
    bool in_place = builds->workshop->in_place;
    for (;;) {
        if (in_place)
            products_before_build(&builds->products);
        const char *script = builds_script(builds->space, setting, builds->force_make, arena);
        const char *failure = workshop_script(builds->workshop, "build", script,
                                              (struct kept_command){.variables = variables}, arena);
        bool produced = in_place ? products_after_build(&builds->products)
                                 : has_written_program(&builds->workshop->view, arena);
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

const char *builds_layer(const struct builds *builds)
{
    return builds->latest ? builds->latest->layer : builds->workshop->view.origin;
}

static const char *restore_layer(struct builds *builds, struct arena *arena)
{
    struct error error;
    return view_restore(&builds->workshop->view, builds_layer(builds), &error) < 0
               ? arena_strdup(arena, error.text)
               : NULL;
}

static void make_latest(struct builds *builds, struct build *build)
{
    struct build *last = builds->latest;
    if (last && last != build && last->too_large) {
        tree_remove(last->layer);
        last->layer = NULL;
    }
    builds->latest = build;
}

static const char *make_in_view(struct builds *builds, struct build *build,
                                const struct setting *setting, const char *const *variables,
                                struct arena *arena)
{
    struct error error;
    const char *failure = restore_layer(builds, arena);
    if (failure || (failure = make(builds, setting, variables, arena)))
        return failure;
    build->layer = view_save(&builds->workshop->view, &error);
    if (!build->layer)
        return arena_strdup(arena, error.text);
    int64_t bytes = tree_bytes(build->layer);
    build->too_large = builds->space->always_build || builds->kept_bytes + bytes > MOST_KEPT_BYTES;
    builds->kept_bytes += build->too_large ? 0 : bytes;
    return NULL;
}

const char *builds_provide(struct builds *builds, const struct setting *setting,
                           const char *const *variables, struct arena *arena)
{
    const struct space *space = builds->space;
    bool in_place = builds->workshop->in_place;
    if (!space->build)
        return in_place ? NULL : restore_layer(builds, arena);
    struct build *build = table_ensure(&builds->known, key_of(space, *setting), sizeof *build);
    if (build->failure || build == builds->current)
        return build->failure;
    builds->current = NULL;
    build->examined = in_place && products_restore(&builds->products, &build->copies);
    const char *failure = build->examined || build->layer ? NULL
                          : in_place                      ? make(builds, setting, variables, arena)
                                     : make_in_view(builds, build, setting, variables, arena);
    if (failure)
        return build->failure = with_hint(space, setting, failure, &builds->arena);
    if (in_place) {
        builds->current = build;
        return NULL;
    }
    make_latest(builds, build);
    return restore_layer(builds, arena);
}

bool builds_wants_reads(const struct builds *builds)
{
    return builds->current && !builds->current->examined && !builds->space->always_build;
}

void builds_keep(struct builds *builds, const struct watcher *watcher)
{
    builds->current->examined = true;
    products_keep(&builds->products, &builds->current->copies, watcher, MOST_KEPT_BYTES);
}

void builds_free(struct builds *builds)
{
    products_free(&builds->products);
    table_free_values(&builds->known);
    arena_free(&builds->arena);
}
