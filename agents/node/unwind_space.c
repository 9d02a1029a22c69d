#include "agents/node/unwind_space.h"

#include "base/clock.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

static const double PAUSE_AFTER_MISS = 0.1; /* seconds without reading, once it did not help */
enum { LARGEST_COPY = 1 << 30 };

struct mapping {
    uint64_t start, end, offset, inode;
    bool executable;
    const char *path;    /* NULL for anonymous memory */
    struct image *image; /* NULL until an address falls into it */
    uint64_t address;    /* of `start`, in the image */
};

/* The executable mappings and the other read-only ones of files, in order of address. */
struct layout {
    VEC(struct mapping) mappings;
    struct arena paths;
    int tid; /* of the thread through which they were read */
};

struct space {
    struct objects *objects;
    int pid;
    struct layout layout;
    double paused_until;
};

static void layout_free(struct layout *layout)
{
    VEC_FREE(layout->mappings);
    arena_free(&layout->paths);
}

static struct mapping *layout_find(const struct layout *layout, uint64_t address)
{
    size_t low = 0, high = layout->mappings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        struct mapping *mapping = &layout->mappings.items[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

static void drop_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    if (length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0)
        text[length - suffix_length] = '\0';
}

/* Takes in a line of a maps file. Returns whether it is the stack's, which is among the last. */
static bool layout_add(struct layout *layout, char *line)
{
    struct mapping mapping = {0};
    char *rest;
    mapping.start = strtoull(line, &rest, 16);
    mapping.end = strtoull(rest + (*rest != 0), &rest, 16);
    const char *access = rest + 1;
    if (strlen(rest) < sizeof " rwxp ")
        return false;
    mapping.offset = strtoull(rest + strlen(" rwxp"), &rest, 16);
    mapping.inode = strtoull(strchrnul(rest + (*rest != 0), ' '), &rest, 10);
    char *path = rest + strspn(rest, " ");
    drop_suffix(path, "\n");
    drop_suffix(path, " (deleted)");
    mapping.executable = access[2] == 'x';
    if (mapping.executable || (mapping.inode && strncmp(access, "r--p", 4) == 0)) {
        if (mapping.inode || strcmp(path, "[vdso]") == 0)
            mapping.path = arena_strdup(&layout->paths, path);
        VEC_PUSH(layout->mappings, mapping);
    }
    return strcmp(path, "[stack]") == 0;
}

/* Fails, leaving the layout empty, if the thread has ended or ends meanwhile. */
static int layout_read(struct layout *layout, int pid, int tid)
{
    char path[64], *line = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "/proc/%d/task/%d/maps", pid, tid);
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    bool whole = false;
    while (getline(&line, &capacity, file) > 0)
        whole |= layout_add(layout, line);
    free(line);
    fclose(file);
    layout->tid = tid;
    if (!whole)
        layout_free(layout);
    return whole ? 0 : -1;
}

/* A main thread that has ended shows no mappings, though the other threads live on. */
static int layout_read_any_thread(struct layout *layout, int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    int result = -1;
    for (const struct dirent *entry; result < 0 && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            result = layout_read(layout, pid, (int)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return result;
}

static bool same_file(const struct mapping *a, const struct mapping *b)
{
    return a->inode == b->inode && a->path && b->path && strcmp(a->path, b->path) == 0;
}

void space_refresh(struct space *space)
{
    struct layout layout = {0};
    if (layout_read_any_thread(&layout, space->pid) < 0)
        return;
    layout_free(&space->layout);
    space->layout = layout;
}

/* Puts a deleted or replaced file together again from the process's read-only mappings of it. */
static void *copy_file(struct layout *layout, const struct mapping *code, size_t *size)
{
    *size = 0;
    VEC_EACH (part, layout->mappings)
        if (same_file(part, code) && part->offset + (part->end - part->start) > *size)
            *size = part->offset + (part->end - part->start);
    if (*size < sizeof(Elf64_Ehdr) || *size > LARGEST_COPY)
        return NULL;
    char *copy = xcalloc(1, *size);
    VEC_EACH (part, layout->mappings) {
        if (!same_file(part, code))
            continue;
        struct iovec local = {copy + part->offset, part->end - part->start};
        struct iovec remote = {(void *)part->start, local.iov_len};
        process_vm_readv(layout->tid, &local, 1, &remote, 1, 0);
    }
    Elf64_Ehdr *header = (Elf64_Ehdr *)copy;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0; /* sections are not loaded */
    return copy;
}

static void open_image(struct space *space, struct mapping *mapping)
{
    mapping->image = objects_from_file(space->objects, mapping->path, mapping->inode);
    if (!mapping->image) {
        size_t size;
        void *copy = copy_file(&space->layout, mapping, &size);
        mapping->image = objects_from_copy(space->objects, mapping->path, copy, size);
    }
    mapping->address =
        image_address_of(mapping->image, mapping->offset, mapping->end - mapping->start);
}

struct code_location space_guess(struct space *space, uint64_t address)
{
    struct mapping *mapping = layout_find(&space->layout, address);
    if (!mapping || !mapping->executable || !mapping->path)
        return (struct code_location){mapping && mapping->executable, NULL, address};
    if (!mapping->image)
        open_image(space, mapping);
    return (struct code_location){true, mapping->image,
                                  address - mapping->start + mapping->address};
}

size_t space_mappings(const struct space *space)
{
    return space->layout.mappings.count;
}

const struct object *space_object(struct space *space, size_t index)
{
    const struct image *image = space_guess(space, space->layout.mappings.items[index].start).image;
    return image ? &image->object : NULL;
}

struct code_location space_locate(struct space *space, uint64_t address)
{
    struct code_location location = space_guess(space, address);
    if (location.mapped || !address || clock_now() < space->paused_until)
        return location;
    space_refresh(space);
    location = space_guess(space, address);
    if (!location.mapped)
        space->paused_until = clock_now() + PAUSE_AFTER_MISS;
    return location;
}

struct space *space_create(struct objects *objects, int pid)
{
    struct space *space = xcalloc(1, sizeof *space);
    space->objects = objects;
    space->pid = pid;
    space_refresh(space);
    return space;
}

void space_destroy(struct space *space)
{
    if (!space)
        return;
    layout_free(&space->layout);
    free(space);
}
