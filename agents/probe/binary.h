/* The tables of a binary that is loaded: what it defines, and the slots through which it reaches
 * what others define. Nothing here calls a function that a sanitizer takes over, so it works before
 * any constructor has run. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct binary {
    uintptr_t bias;
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash, *old_hash; /* either may be NULL */
    struct relocations {
        const Elf64_Rela *first;
        size_t count;
    } of_data, of_calls; /* without those that the linker has marked as having no symbol */
};

struct binary binary_of(const struct link_map *library);

/* The hash of GNU's tables. */
uint32_t binary_hash(const char *name);

/* The number of its definition of that name, or 0. */
size_t binary_find(const struct binary *binary, const char *name, uint32_t hash);

/* The numbers of the symbols that it exports, by its GNU table, are from *first to the result. */
size_t binary_exports(const struct binary *binary, size_t *first);

static inline const Elf64_Sym *binary_symbol(const struct binary *binary, const Elf64_Rela *slot)
{
    return &binary->symbols[ELF64_R_SYM(slot->r_info)];
}

static inline const char *binary_name(const struct binary *binary, const Elf64_Rela *slot)
{
    return binary->names + binary_symbol(binary, slot)->st_name;
}

/* Whether the slot is for the plain address of a symbol that the binary does not define. */
bool binary_imports(const struct binary *binary, const Elf64_Rela *slot);

uintptr_t binary_read(const struct binary *binary, const Elf64_Rela *slot);

/* Also where the loader has made the slot read-only. */
void binary_write(const struct binary *binary, const Elf64_Rela *slot, uintptr_t value);

bool binary_names_match(const char *first, const char *second);
