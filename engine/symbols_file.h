/* What a binary says without debug information: its functions' symbols and bounds, and its code. */
#pragma once

#include "engine/symbols.h"

#include <libelf.h>

/* A function as the linker sees it. */
struct machine_function {
    uint64_t start;     /* 0 if no function is known there */
    const char *symbol; /* mangled; NULL if it has none */
    uint64_t size;
};

/* NULL unless it is an ELF file with the binary's build id. */
struct elf_file *elf_file_open(struct binary binary);
void elf_file_close(struct elf_file *file);

/* Whether it has been written to since it was opened, after which it must not be read. */
bool elf_file_changed(const struct elf_file *file);

/* The file that has the debug information: a separate one, or else the binary itself. */
Elf *elf_file_debug(const struct elf_file *file);

/* Whether it calls gfortran's runtime. */
bool elf_file_is_fortran(const struct elf_file *file);

struct machine_function elf_file_function_at(const struct elf_file *file, uint64_t address);

/* Whether the address is in one of the linker's jumps to another binary. */
bool elf_file_is_stub(const struct elf_file *file, uint64_t address);

/* The start of the only function with this symbol; else 0. */
uint64_t elf_file_find(struct elf_file *file, const char *symbol);

/* The function of this binary that the direct call ending at `last_byte` leads to; else 0. */
uint64_t elf_file_call_target(const struct elf_file *file, uint64_t last_byte);

/* A copy of a function's code, which the caller frees; NULL unless it is for x86-64. */
uint8_t *elf_file_code(const struct elf_file *file, struct machine_function function);
