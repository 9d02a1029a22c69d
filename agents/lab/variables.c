#include "agents/lab/variables.h"

#include "agents/wire/demangle.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>

static Elf *open_binary(const char *path)
{
    elf_version(EV_CURRENT);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (file >= 0)
        close(file);
    return elf;
}

bool variables_find_bias(const struct replica *replica, const char *binary, uint64_t *bias)
{
    const struct mapping *first = NULL;
    VEC_EACH (mapping, replica->mappings)
        first = !first && strcmp(mapping->name, binary) == 0 ? mapping : first;
    Elf *elf = first ? open_binary(binary) : NULL;
    GElf_Phdr segment;
    bool found = false;
    for (int i = 0; elf && !found && gelf_getphdr(elf, i, &segment); i++)
        found = segment.p_type == PT_LOAD;
    if (found)
        *bias = first->start - segment.p_vaddr / PAGE * PAGE;
    elf_end(elf);
    return found;
}

static uint64_t name_in_section(Elf *elf, Elf_Scn *section, size_t names, uint64_t address,
                                struct variable *variable)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        const char *mangled = elf_strptr(elf, names, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT ||
            address - symbol.st_value >= symbol.st_size || !mangled)
            continue;
        char *name = demangle(mangled, false);
        snprintf(variable->name, sizeof variable->name, "%.*s", (int)strcspn(name, ".@"), name);
        free(name);
        return symbol.st_value;
    }
    return 0;
}

/* Variables that start as zeros lie in a mapping without a name, behind their binary's. */
static uint64_t name_global(const struct replica *replica, const struct mapping *mapping,
                            uint64_t address, struct variable *variable)
{
    while (*mapping->name != '/' && mapping > replica->mappings.items &&
           mapping[-1].end == mapping->start)
        mapping--;
    uint64_t bias = 0, start = 0;
    Elf *elf = *mapping->name == '/' && variables_find_bias(replica, mapping->name, &bias)
                   ? open_binary(mapping->name)
                   : NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && !start && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            start = name_in_section(elf, section, header.sh_link, address - bias, variable);
    elf_end(elf);
    return start ? start + bias : 0;
}

uint64_t variables_name(const struct specimen *specimen, uint64_t address,
                        struct variable *variable)
{
    const struct replica *replica = &specimen->replica;
    *variable = (struct variable){0};
    VEC_EACH (block, specimen->blocks) {
        const struct mapping *code = address - block->address < block->size
                                         ? replica_mapping(replica, block->callers[0])
                                         : NULL;
        uint64_t bias;
        if (code && variables_find_bias(replica, code->name, &bias)) {
            snprintf(variable->binary, sizeof variable->binary, "%s", code->name);
            for (int i = 0;
                 i < BLOCK_CALLERS && replica_mapping(replica, block->callers[i]) == code; i++)
                variable->sites[i] = block->callers[i] - 1 - bias;
            return block->address;
        }
    }
    const struct mapping *mapping = replica_mapping(replica, address);
    uint64_t start = mapping ? name_global(replica, mapping, address, variable) : 0;
    if (start)
        return start;
    bool stack =
        mapping && mapping == replica_mapping(replica, specimen->strands->start.registers[4]);
    snprintf(variable->name, sizeof variable->name, "%s",
             stack || (mapping && strcmp(mapping->name, "[stack]") == 0) ? "the stack"
             : mapping && *mapping->name == '/'                          ? basename(mapping->name)
                                                                         : "the heap");
    return 0;
}
