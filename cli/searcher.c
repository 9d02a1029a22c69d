#include "cli/searcher.h"

#include "strategies/strategies.h"

#include <math.h>
#include <unistd.h>

/* A search may run in another folder. */
static const char *absolute(const char *path, struct arena *arena)
{
    char *here = get_current_dir_name();
    const char *result = *path == '/' || !here ? path : arena_printf(arena, "%s/%s", here, path);
    free(here);
    return result;
}

static void add_option(name_list *words, const char *name, const char *value)
{
    VEC_PUSH(*words, name);
    VEC_PUSH(*words, value);
}

name_list searcher_words(const struct options *options, struct arena *arena)
{
    name_list words = {0};
    char *self = realpath("/proc/self/exe", NULL), *db = NULL;
    add_option(&words, arena_strdup(arena, self ? self : "sounder"), "search");
    for (const char *c = absolute(options->db, arena); *c; c++)
        xappend(&db, *c == '%' ? "%%%c" : "%c", *c);
    add_option(&words, "--db", arena_strdup(arena, db));
    if (options->strategy != &strategy_scaling) /* whose searches have databases of their own */
        setenv(DB_WAIT_VARIABLE, "60", 0);
    if (options->config)
        add_option(&words, "--config", absolute(options->config, arena));
    VEC_EACH (path, options->properties)
        add_option(&words, "--properties", absolute(*path, arena));
    if (!isnan(options->threshold))
        add_option(&words, "--threshold", arena_printf(arena, "%f%%", 100 * options->threshold));
    if (options->ports.first)
        add_option(&words, "--ports",
                   arena_printf(arena, "%d-%d", options->ports.first, options->ports.last));
    free(self);
    free(db);
    return words;
}
