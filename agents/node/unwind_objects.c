#include "agents/node/unwind_objects.h"

#include "agents/wire/system.h"
#include "base/hash.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

struct objects {
    struct table files;  /* by the identity of the file: a path may get new contents */
    struct table copies; /* by key, those that are no file */
};

static void read_image(struct image *image)
{
    const uint8_t *id;
    ssize_t length = dwelf_elf_gnu_build_id(image->elf, (const void **)&id);
    char *text = NULL;
    for (ssize_t i = 0; i < length; i++)
        xappend(&text, "%02x", id[i]);
    image->object.build_id = arena_strdup(&image->arena, text);
    free(text);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            VEC_PUSH(image->code_segments, segment);
    image->cfi = dwarf_getcfi_elf(image->elf);
}

static struct image *image_create(const char *path, Elf *elf, void *copy)
{
    struct image *image = xcalloc(1, sizeof *image);
    image->object.path = arena_strdup(&image->arena, path);
    image->object.system = binary_is_system(path);
    image->object.mpi = binary_is_mpi(path);
    image->object.role = binary_role(path);
    image->elf = elf;
    image->copy = copy;
    if (elf && elf_kind(elf) == ELF_K_ELF)
        read_image(image);
    image->object.key = hash_text(0, image->object.build_id ? image->object.build_id : path);
    return image;
}

static void image_destroy(struct image *image)
{
    dwarf_cfi_end(image->cfi);
    elf_end(image->elf);
    free(image->copy);
    VEC_FREE(image->code_segments);
    table_free(&image->rules);
    table_free(&image->prologues);
    table_free(&image->routines);
    arena_free(&image->arena);
    free(image);
}

/* Maps the file and keeps no descriptor. */
static Elf *open_elf(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDREAD);
    close(descriptor);
    return elf;
}

struct image *objects_from_copy(struct objects *objects, const char *path, void *copy, size_t size)
{
    struct image *image = image_create(path, copy ? elf_memory(copy, size) : NULL, copy);
    struct image *known = table_get(&objects->copies, image->object.key);
    if (known) {
        image_destroy(image);
        return known;
    }
    table_put(&objects->copies, image->object.key, image);
    return image;
}

/* The kernel gives every process the same vDSO, a whole file that ends in its section headers. */
static struct image *own_vdso(struct objects *objects)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
    void *copy = size ? memcpy(xcalloc(1, size), header, size) : NULL;
    return objects_from_copy(objects, "[vdso]", copy, size);
}

static uint64_t identity_of(const struct stat *status)
{
    uint64_t key = hash_add(hash_add(status->st_dev, status->st_ino), status->st_size);
    return hash_add(hash_add(key, status->st_mtim.tv_sec), status->st_mtim.tv_nsec);
}

struct image *objects_from_file(struct objects *objects, const char *path, uint64_t inode)
{
    struct stat status;
    if (strcmp(path, "[vdso]") == 0)
        return own_vdso(objects);
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || (inode && inode != status.st_ino))
        return inode ? NULL : objects_from_copy(objects, path, NULL, 0);
    struct image *image = table_get(&objects->files, identity_of(&status));
    if (!image) {
        char *real = realpath(path, NULL);
        image = image_create(real ? real : path, open_elf(path), NULL);
        table_put(&objects->files, identity_of(&status), image);
        free(real);
    }
    return image;
}

const struct object *objects_get(struct objects *objects, const char *path)
{
    return &objects_from_file(objects, path, 0)->object;
}

struct objects *objects_create(void)
{
    elf_version(EV_CURRENT);
    return xcalloc(1, sizeof(struct objects));
}

void objects_destroy(struct objects *objects)
{
    if (!objects)
        return;
    TABLE_EACH (struct image, image, objects->files)
        image_destroy(image);
    TABLE_EACH (struct image, image, objects->copies)
        image_destroy(image);
    table_free(&objects->files);
    table_free(&objects->copies);
    free(objects);
}

/* A mapping starts on a page boundary, which may lie before its segment, within another one. */
uint64_t image_address_of(struct image *image, uint64_t offset, uint64_t size)
{
    VEC_EACH (segment, image->code_segments)
        if (offset < segment->p_offset + segment->p_filesz && segment->p_offset < offset + size)
            return offset - segment->p_offset + segment->p_vaddr;
    return offset;
}

const uint8_t *image_code(struct image *image, uint64_t address, size_t size)
{
    VEC_EACH (segment, image->code_segments) {
        uint64_t within = address - segment->p_vaddr, offset = segment->p_offset + within;
        if (within >= segment->p_filesz || size > segment->p_filesz - within)
            continue;
        size_t file_size = 0;
        const uint8_t *file = (const uint8_t *)elf_rawfile(image->elf, &file_size);
        return file && offset < file_size && size <= file_size - offset ? file + offset : NULL;
    }
    return NULL;
}

bool image_is_stub(struct image *image, uint64_t address)
{
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(image->elf, names, header.sh_name) : NULL;
        if (name && address - header.sh_addr < header.sh_size &&
            strncmp(name, ".plt", strlen(".plt")) == 0)
            return true;
    }
    return false;
}
