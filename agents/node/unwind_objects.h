/* The binaries of a node as the unwinder sees them: their segments, code and cached rules. */
#pragma once

#include "agents/node/unwind.h"
#include "base/arena.h"
#include "base/table.h"

#include <elfutils/libdw.h>
#include <gelf.h>

struct image {
    struct object object;
    Elf *elf;       /* NULL if it cannot be read */
    Dwarf_CFI *cfi; /* NULL without unwind tables */
    void *copy;     /* the bytes, if they are not a mapped file */
    VEC(GElf_Phdr) code_segments;
    struct table rules, prologues, routines; /* by address */
    struct arena arena;
};

/* As objects_get, but NULL if `inode` is not 0 and the path leads to no file with that number. */
struct image *objects_from_file(struct objects *objects, const char *path, uint64_t inode);

/* For a file that only lives on in a process: takes over `copy`, its allocated bytes, or NULL. */
struct image *objects_from_copy(struct objects *objects, const char *path, void *copy, size_t size);

/* The address in the binary of the first byte of an executable mapping of the file. */
uint64_t image_address_of(struct image *image, uint64_t offset, uint64_t size);

/* The `size` bytes of code at an address; NULL unless all of them are there. */
const uint8_t *image_code(struct image *image, uint64_t address, size_t size);

/* Whether the address is in one of the linker's jumps to an exported function. */
bool image_is_stub(struct image *image, uint64_t address);
