#include "agents/node/routines.h"

#include "agents/node/unwind_objects.h"

#include <ctype.h>
#include <string.h>

/* PMPI_Pack, mpi_pack_f08ts_ and MPI_Pack_c are all MPI_Pack. NULL for what is no MPI routine. */
static const char *name_in_c(struct image *image, const char *symbol)
{
    symbol += symbol && tolower((unsigned char)*symbol) == 'p';
    if (!symbol || (strncasecmp(symbol, "MPI_", 4) != 0 && strncasecmp(symbol, "MPIX_", 5) != 0))
        return NULL;
    char *name = arena_strdup(&image->arena, symbol);
    size_t initial = strcspn(name, "_") + 1, end = 0;
    for (; name[end] && strncmp(name + end, "_f08", 4) != 0; end++)
        name[end] = (char)(end <= initial ? toupper : tolower)((unsigned char)name[end]);
    while (end > initial && name[end - 1] == '_')
        end--;
    name[end > initial + 2 && strncmp(name + end - 2, "_c", 2) == 0 ? end - 2 : end] = '\0';
    return name;
}

/* The exported routine that holds the address. */
static const char *routine_around(struct image *image, uint64_t address)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM
                             ? elf_getdata(section, NULL)
                             : NULL;
        GElf_Sym symbol;
        const char *name;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
            if (address - symbol.st_value < symbol.st_size &&
                (name = name_in_c(image, elf_strptr(image->elf, header.sh_link, symbol.st_name))))
                return name;
    }
    return NULL;
}

#ifdef __x86_64__
/* Where the operand of the instruction at the address points, if it has that opcode; else 0. */
static uint64_t relative_operand(struct image *image, uint64_t address, const char *opcode)
{
    int32_t distance;
    size_t length = strlen(opcode);
    const uint8_t *code = image_code(image, address, length + sizeof distance);
    if (!code || memcmp(code, opcode, length) != 0)
        return 0;
    memcpy(&distance, code + length, sizeof distance);
    return address + length + sizeof distance + (uint64_t)(int64_t)distance;
}

/* The slot through which the call that ends at `last` leaves the binary, or 0. */
static uint64_t slot_called(struct image *image, uint64_t last)
{
    static const char *const JUMPS[] = {"\xff\x25", "\xf3\x0f\x1e\xfa\xff\x25",
                                        "\xf3\x0f\x1e\xfa\xf2\xff\x25"};
    uint64_t stub = relative_operand(image, last - 4, "\xe8"), slot = 0;
    for (size_t i = 0; stub && !slot && i < COUNT_OF(JUMPS); i++)
        slot = relative_operand(image, stub, JUMPS[i]);
    return stub ? slot : relative_operand(image, last - 5, "\xff\x15");
}
#else
static uint64_t slot_called(struct image *image, uint64_t last)
{
    (void)image, (void)last;
    return 0;
}
#endif

/* The routine that is called at the address. It may have jumped on, and left no frame. */
static const char *routine_called(struct image *image, uint64_t address)
{
    uint64_t slot = slot_called(image, address);
    GElf_Shdr header, names;
    for (Elf_Scn *section = NULL; slot && (section = elf_nextscn(image->elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
                             ? elf_getdata(section, NULL)
                             : NULL;
        Elf_Scn *symbols = data ? elf_getscn(image->elf, header.sh_link) : NULL;
        GElf_Rela entry;
        GElf_Sym symbol;
        for (int i = 0; symbols && gelf_getrela(data, i, &entry); i++)
            if (entry.r_offset == slot && gelf_getshdr(symbols, &names) &&
                gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
                return name_in_c(image, elf_strptr(image->elf, names.sh_link, symbol.st_name));
    }
    return NULL;
}

static const char *look_up(struct frame frame)
{
    struct image *image = (struct image *)frame.object;
    if (!image || !image->elf)
        return NULL;
    const char *name = table_get(&image->routines, frame.address);
    if (!name) {
        name = (image->object.mpi ? routine_around : routine_called)(image, frame.address);
        table_put(&image->routines, frame.address, (void *)(name = name ? name : ""));
    }
    return *name ? name : NULL;
}

const char *routine_of(const struct frame *frames, size_t count)
{
    size_t caller = count - 1;
    while (caller > 0 && !frames[caller - 1].object->mpi)
        caller--;
    if (!caller)
        return NULL;
    const char *name = look_up(frames[caller]),
               *library = basename(frames[caller - 1].object->path);
    for (size_t i = caller; !name && i-- > 0 && frames[i].object->mpi;)
        name = look_up(frames[i]);
    if (name)
        return strncmp(name, "MPI_Wti", strlen("MPI_Wti")) == 0 ? NULL : name;
    bool clock = strcmp(frames[0].object->path, "[vdso]") == 0;
    return !clock && caller == count - 1 && strncmp(library, "libmpi", strlen("libmpi")) == 0
               ? library
               : NULL;
}
