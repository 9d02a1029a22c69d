#include "agents/probe/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

const struct link_map *library_at(const void *address)
{
#if __GLIBC_PREREQ(2, 35) /* this one takes no lock */
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
#else
    struct link_map *library = NULL;
    return dladdr1(address, &(Dl_info){0}, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
#endif
}

int library_close(void *handle)
{
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    return next(handle);
}

static void *find_at_path(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *found = library ? dlsym(library, name) : NULL;
    if (library)
        library_close(library);
    dlerror();
    return found && library_at(found) != library_at(&probe_memory) ? found : NULL;
}

void *library_find(const struct link_map *library, const char *name)
{
    return library ? find_at_path(library->l_name, name) : NULL;
}

/* dlsym() does not find what the C library keeps only for old programs. */
void *library_find_global(const char *name)
{
#if defined(__x86_64__)
    static const char oldest[] = "GLIBC_2.2.5";
#else
    static const char oldest[] = "GLIBC_2.17";
#endif
    void *found = dlsym(RTLD_NEXT, name);
    found = found ? found : dlvsym(RTLD_NEXT, name, oldest);
    if (!found)
        dlerror();
    return found;
}

struct library_search {
    int skip;
    char path[PATH_MAX];
};

static int pick_library(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    if (search->skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", info->dlpi_name);
    return 1;
}

/* A library that came with dlopen(RTLD_LOCAL), as under Python, is not in the global scope. */
void *library_find_any(const char *name)
{
    void *found = library_find_global(name);
    struct library_search search;
    for (int i = 1; !found && (search.skip = i, dl_iterate_phdr(pick_library, &search)); i++)
        found = find_at_path(search.path, name);
    return found;
}

static bool precedes(const struct link_map *first, const struct link_map *second)
{
    while (first && first != second)
        first = first->l_next;
    return first;
}

/* The loader binds to what was global when the library came, and else to what the library needs. */
void *library_find_for(const struct link_map *client, const char *name)
{
    void *global = library_find_global(name);
    void *own = global && precedes(library_at(global), client) ? NULL : library_find(client, name);
    return own ? own : global;
}
