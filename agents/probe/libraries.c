#include "agents/probe/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

/* _dl_find_object() takes no lock. glibc has it from 2.35 on. */
struct found_object {
    uint64_t flags;
    void *start, *end;
    const struct link_map *library;
    uint64_t rest[8];
};
extern int find_object(const void *address, struct found_object *found) __asm__("_dl_find_object")
    __attribute__((weak));

struct address_search {
    uintptr_t address;
    const struct link_map *library;
};

static int match_address(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct address_search *search = context;
    bool holds = false;
    uintptr_t dynamic = 0;
    for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        holds |= part->p_type == PT_LOAD && search->address - start < part->p_memsz;
        dynamic = part->p_type == PT_DYNAMIC ? start : dynamic;
    }
    for (const struct link_map *library = _r_debug.r_map; holds && library;
         library = library->l_next)
        if ((uintptr_t)library->l_ld == dynamic)
            search->library = library;
    return holds;
}

/* dladdr1() would wait for a dlopen() whose constructors may be waiting for this thread. */
const struct link_map *library_at(const void *address)
{
    struct found_object found;
    if (find_object)
        return find_object(address, &found) == 0 ? found.library : NULL;
    struct address_search search = {(uintptr_t)address, NULL};
    dl_iterate_phdr(match_address, &search);
    return search.library;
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
