#include "strategies/tuning/products.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct survey take(const struct products *products)
{
    return survey_take(".", products->workshop->ignored.items);
}

/* The copies get the present time, so that make does not take them for out of date. */
static bool copy(struct products *products, const word_list *paths, const char *from,
                 const char *to)
{
    const char *const start[] = {"cp", "--parents", "--remove-destination", "-t", to, "--"};
    word_list words = {0};
    for (size_t i = 0; i < COUNT_OF(start) + paths->count; i++)
        VEC_PUSH(words, i < COUNT_OF(start) ? start[i] : paths->items[i - COUNT_OF(start)]);
    VEC_PUSH(words, NULL);
    struct kept_end end = workshop_run(products->workshop,
                                       (struct kept_command){.words = words.items, .folder = from});
    VEC_FREE(words);
    return !end.status && !end.timed_out;
}

void products_before_build(struct products *products)
{
    if (!products->builds)
        products->first = take(products);
    products->before = take(products);
    usleep(SURVEY_TICK_US);
}

bool products_after_build(struct products *products)
{
    bool produced = false, changed = false;
    survey_free(&products->built);
    products->built = take(products);
    TABLE_EACH (struct survey_file, file, products->built.files) {
        if (survey_stamp(&products->before, file->key) == file->stamp)
            continue;
        changed = true;
        produced |= file->executable || table_get(&products->known, file->key);
        ++*(size_t *)table_ensure(&products->changes, file->key, sizeof(size_t));
        VEC_EACH (other, products->kept)
            if (table_get(&(*other)->others, file->key))
                (*other)->folder = NULL;
    }
    if (!changed && !products->builds)
        survey_free(&products->first);
    products->builds += changed;
    survey_free(&products->before);
    return produced;
}

void products_keep(struct products *products, struct product_copies *copies,
                   const struct watcher *watcher, int64_t room)
{
    struct survey now = take(products);
    bool used = false, intact = !watcher->lossy && !now.partial;
    int64_t bytes = 0;
    VEC_INCLUDE(products->kept, copies);
    copies->paths.count = 0;
    table_free(&copies->others);
    TABLE_EACH (struct survey_file, file, products->built.files) {
        bool read = watcher_read(watcher, file->key);
        if (table_get(&products->changes, file->key) &&
            (read || file->executable || table_get(&products->known, file->key))) {
            VEC_PUSH(copies->paths, arena_strdup(&products->arena, file->path));
            table_put(&products->known, file->key, products);
            intact &= survey_stamp(&now, file->key) == file->stamp;
            used |= read;
            bytes += file->size;
        } else if (read) {
            table_put(&copies->others, file->key, products);
        }
    }
    survey_free(&now);
    char *folder = arena_printf(&products->arena, "%s/build-XXXXXX", products->workshop->scratch);
    bool kept = used && intact && products->bytes + bytes <= room && mkdtemp(folder) &&
                copy(products, &copies->paths, NULL, folder);
    copies->folder = kept ? folder : NULL;
    products->bytes += kept ? bytes : 0;
}

static bool is_machine_code(const char *path)
{
    char start[SELFMAG] = "";
    FILE *file = fopen(path, "re");
    bool found = file && fread(start, SELFMAG, 1, file) && memcmp(start, ELFMAG, SELFMAG) == 0;
    if (file)
        fclose(file);
    return found;
}

/* What changed during a build may be the user's edit, unless it is machine code, or the first build
 * made it and all others made it again. */
static bool may_overwrite(const struct products *products, const struct survey *now,
                          const char *path)
{
    uint64_t key = survey_key(path);
    const size_t *changes = table_get(&products->changes, key);
    return survey_stamp(now, key) == survey_stamp(&products->built, key) &&
           (is_machine_code(path) ||
            (!survey_stamp(&products->first, key) && changes && *changes == products->builds));
}

bool products_restore(struct products *products, const struct product_copies *copies)
{
    if (!copies->folder)
        return false;
    struct survey now = take(products);
    bool safe = true;
    VEC_EACH (path, copies->paths)
        safe &= may_overwrite(products, &now, *path);
    survey_free(&now);
    char *here = get_current_dir_name();
    bool restored = safe && here && copy(products, &copies->paths, copies->folder, here);
    free(here);
    if (restored) {
        survey_free(&products->built);
        products->built = take(products);
    }
    return restored;
}

void products_free(struct products *products)
{
    VEC_EACH (copies, products->kept) {
        VEC_FREE((*copies)->paths);
        table_free(&(*copies)->others);
    }
    VEC_FREE(products->kept);
    table_free_values(&products->changes);
    table_free(&products->known);
    survey_free(&products->first);
    survey_free(&products->built);
    arena_free(&products->arena);
}
