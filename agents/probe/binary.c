#include "agents/probe/binary.h"

#include "agents/probe/kernel.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { SLOT_WORD = R_X86_64_64, SLOT_DATA = R_X86_64_GLOB_DAT, SLOT_CALL = R_X86_64_JUMP_SLOT };
#else
enum {
    SLOT_WORD = R_AARCH64_ABS64,
    SLOT_DATA = R_AARCH64_GLOB_DAT,
    SLOT_CALL = R_AARCH64_JUMP_SLOT
};
#endif

static uintptr_t value_of(const struct link_map *library, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = library->l_ld; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader makes the addresses absolute only in a dynamic section that is writable. */
static void *table_of(const struct link_map *library, Elf64_Sxword tag)
{
    uintptr_t address = value_of(library, tag);
    return (void *)(address && address < library->l_addr ? address + library->l_addr : address);
}

struct binary binary_of(const struct link_map *library)
{
    const Elf64_Rela *data = table_of(library, DT_RELA), *calls = table_of(library, DT_JMPREL);
    size_t unnamed = value_of(library, DT_RELACOUNT);
    return (struct binary){
        .bias = library->l_addr,
        .symbols = table_of(library, DT_SYMTAB),
        .names = table_of(library, DT_STRTAB),
        .gnu_hash = table_of(library, DT_GNU_HASH),
        .old_hash = table_of(library, DT_HASH),
        .of_data = {data + unnamed, value_of(library, DT_RELASZ) / sizeof *data - unnamed},
        .of_calls = {calls, value_of(library, DT_PLTRELSZ) / sizeof *calls}};
}

bool binary_names_match(const char *first, const char *second)
{
    while (*first && *first == *second)
        first++, second++;
    return *first == *second;
}

uint32_t binary_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static uint32_t old_hash(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static bool is_definition(const struct binary *binary, size_t number, const char *name)
{
    const Elf64_Sym *symbol = &binary->symbols[number];
    return symbol->st_shndx != SHN_UNDEF &&
           binary_names_match(binary->names + symbol->st_name, name);
}

/* A Bloom filter follows it, then the buckets, then the hashes of the symbols from `first` on. The
 * lowest bit of a hash ends its bucket. */
struct gnu_table {
    uint32_t buckets, first, filter_words, shift;
    uint64_t filter[];
};

static const uint32_t *buckets_of(const struct gnu_table *table)
{
    return (const uint32_t *)(table->filter + table->filter_words);
}

static uint32_t hash_of_symbol(const struct gnu_table *table, size_t number)
{
    return buckets_of(table)[table->buckets + number - table->first];
}

size_t binary_find(const struct binary *binary, const char *name, uint32_t hash)
{
    const struct gnu_table *table = (const void *)binary->gnu_hash;
    if (!table) {
        const uint32_t *old = binary->old_hash;
        uint32_t number = old && old[0] ? old[2 + old_hash(name) % old[0]] : 0;
        while (number && !is_definition(binary, number, name))
            number = old[2 + old[0] + number];
        return number;
    }
    uint64_t word = table->buckets ? table->filter[hash / 64 & (table->filter_words - 1)] : 0;
    if (!(word >> hash % 64 & word >> (hash >> table->shift) % 64 & 1))
        return 0;
    for (size_t number = buckets_of(table)[hash % table->buckets]; number; number++) {
        uint32_t found = hash_of_symbol(table, number);
        if ((found | 1) == (hash | 1) && is_definition(binary, number, name))
            return number;
        if (found & 1)
            break;
    }
    return 0;
}

size_t binary_exports(const struct binary *binary, size_t *first)
{
    const struct gnu_table *table = (const void *)binary->gnu_hash;
    size_t last = *first = table->first;
    for (size_t i = 0; i < table->buckets; i++)
        last = buckets_of(table)[i] > last ? buckets_of(table)[i] : last;
    while (!(hash_of_symbol(table, last) & 1))
        last++;
    return last + 1;
}

bool binary_imports(const struct binary *binary, const Elf64_Rela *slot)
{
    uint64_t type = ELF64_R_TYPE(slot->r_info);
    return (type == SLOT_WORD || type == SLOT_DATA || type == SLOT_CALL) && !slot->r_addend &&
           ELF64_R_SYM(slot->r_info) && slot->r_offset % sizeof(uintptr_t) == 0 &&
           binary_symbol(binary, slot)->st_shndx == SHN_UNDEF;
}

uintptr_t binary_read(const struct binary *binary, const Elf64_Rela *slot)
{
    return *(const uintptr_t *)(binary->bias + slot->r_offset);
}

/* The kernel tells by adding nothing to the word, which no other thread can notice. */
static bool is_writable(uintptr_t address)
{
    return KERNEL(futex, address, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                  FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

void binary_write(const struct binary *binary, const Elf64_Rela *slot, uintptr_t value)
{
    uintptr_t address = binary->bias + slot->r_offset, page = (uintptr_t)getpagesize();
    bool sealed = !is_writable(address);
    if (sealed && KERNEL(mprotect, address & -page, page, PROT_READ | PROT_WRITE) != 0)
        return;
    *(uintptr_t *)address = value;
    if (sealed)
        KERNEL(mprotect, address & -page, page, PROT_READ);
}
